#include "validation/runs/preset_constants.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include "astra_core/io/word_lines.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/stacks.hpp"

namespace astra::validation::runs {

using workloads::Npu;

namespace {

bool is_of_stack(const Knob& knob) { return knob.key.starts_with("stack."); }

Preset preset_with(const Knob& knob, std::string_view name) {
  return simulation::choose_preset(
      {name}, is_of_stack(knob) ? simulation::stack_presets() : simulation::npu_presets());
}

/// The file's value of a key that begins with "npu." or "stack."; null if it gives none.
const Value* value_in_preset(const Value& file, std::string_view key) {
  const Value* value = &file;
  while (value != nullptr && key.find('.') != std::string_view::npos) {
    key.remove_prefix(key.find('.') + 1);
    value = value->find(key.substr(0, key.find('.')));
  }
  return value;
}

/// The preset from which the one of this name has the knob's value: itself, or a base of it.
std::string holder_of(const Knob& knob, std::string_view name) {
  const Value file = parse_yaml(preset_with(knob, name).text, std::string{name});
  if (value_in_preset(file, knob.key) != nullptr) return std::string{name};
  const Value* base = file.find("base");
  return base == nullptr || is_word(*base, "none") ? "" : holder_of(knob, base->text);
}

/// Changes the value in place, so that the preset keeps its layout and its comments.
void replace_fitted_value(std::string& text, const Knob& knob, double value) {
  const Value file = parse_yaml(text, "preset");
  const Value* old = value_in_preset(file, knob.key);
  if (old == nullptr) throw std::logic_error{fmt::format("a preset lacks {}", knob.key)};
  std::size_t line_start = 0;
  for (std::int64_t line = 1; line < old->line; ++line)
    line_start = text.find('\n', line_start) + 1;
  text.replace(text.find(old->text, text.find(':', line_start)), old->text.size(),
               knob.print(value));
}

}  // namespace

std::vector<PresetConstant> preset_constants() {
  const CsvTable table =
      Measurements{}.table("priors", {"key", "presets", "prior", "spread"}).value();
  std::vector<PresetConstant> constants;
  for (CsvRow row{table, 0}; row.index < table.row_count(); ++row.index) {
    PresetConstant constant{.knob = &knob_named(row["key"]),
                            .prior = parse_measured(row["prior"]),
                            .spread = parse_measured(row["spread"])};
    for (WordLines names{row["presets"].text, ""}; names.next();) {
      for (const auto name : names.words()) constant.presets.emplace_back(name);
    }
    constants.push_back(std::move(constant));
  }
  return constants;
}

std::string npu_preset_of(const Npu& npu) {
  static const std::vector<std::pair<std::string, Npu>> presets = [] {
    std::vector<std::pair<std::string, Npu>> all;
    Reading reading;
    for (const Preset& preset : simulation::npu_presets()) {
      all.emplace_back(preset.name, simulation::read_npu_preset(scalar(preset.name), reading));
    }
    return all;
  }();
  for (const auto& [name, preset] : presets) {
    if (preset.name == npu.name && preset.efficiency == npu.efficiency) return name;
  }
  return {};
}

std::vector<Constant> bind_to_runs(std::span<const PresetConstant> constants,
                                   std::span<const MeasuredRun> runs) {
  std::map<std::string, std::vector<std::size_t>> by_npu;
  std::map<std::string, std::vector<std::size_t>> by_stack;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const simulation::Settings& settings = runs[index].settings;
    const std::string npu = npu_preset_of(settings.cluster.npu);
    const workloads::Stack& stack = settings.jobs.front().training.value().plan.stack;
    if (npu.empty() || !simulation::is_preset_stack(stack)) {
      throw InputError{runs[index].where,
                       "the run's NPU or stack is no preset, so it cannot fit one",
                       "add the preset, or fit a cluster file with \"astra calibrate\""};
    }
    by_npu[npu].push_back(index);
    by_stack[stack.name].push_back(index);
  }

  std::vector<Constant> bound;
  bound.reserve(constants.size());
  for (const auto& [knob, presets, prior, spread] : constants) {
    Constant constant{.knob = knob, .prior = prior, .spread = spread, .value = prior};
    for (const auto& [name, takers] : is_of_stack(*knob) ? by_stack : by_npu) {
      if (std::ranges::count(presets, holder_of(*knob, name)) == 0) continue;
      constant.runs.insert(constant.runs.end(), takers.begin(), takers.end());
      constant.value = Knob::rounded(knob->get(runs[takers.front()].settings));
    }
    bound.push_back(std::move(constant));
  }
  return bound;
}

std::vector<Refit::File> preset_files(std::span<const PresetConstant> constants,
                                      std::span<const Constant> fitted) {
  std::map<std::string, std::string> texts;
  for (std::size_t index = 0; index < constants.size(); ++index) {
    if (fitted[index].runs.empty()) continue;
    const Knob& knob = *constants[index].knob;
    for (const std::string& name : constants[index].presets) {
      const std::string path = fmt::format("simulation/settings/presets/{}/{}.yml",
                                           is_of_stack(knob) ? "stacks" : "npus", name);
      std::string& text = texts.try_emplace(path, preset_with(knob, name).text).first->second;
      replace_fitted_value(text, knob, fitted[index].value);
    }
  }
  std::vector<Refit::File> files;
  files.reserve(texts.size());
  for (auto& [path, text] : texts) files.push_back({.path = path, .text = std::move(text)});
  return files;
}

}  // namespace astra::validation::runs
