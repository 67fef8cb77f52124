#include "simulation/settings/stacks.hpp"

#include <filesystem>

#include "simulation/settings/files/read_input.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/settings/sections/sections.hpp"

namespace astra::simulation {

using workloads::Plan;

namespace {

Plan stack_from(const Preset& preset);

Section<Plan> make_stack_section() {
  Section<Plan> section;
  add_version(section);
  section.add({"base", "A stack preset to start from, or none for software that costs nothing"},
              [](Plan& plan, const Value& value, Reading&) {
                plan = is_word(value, "none")
                           ? Plan{}
                           : stack_from(choose_preset(value.field(), stack_presets()));
              });
  section.nest("", workloads::stack_keys(), &Plan::stack);
  section.nest("plan.", workloads::plan_keys(), std::identity{});
  return section;
}

Plan stack_from(const Value& map, std::string_view name, Plan plan) {
  static const Section<Plan> section = make_stack_section();
  Reading reading;
  section.read(plan, map, reading);
  if (map.find("name") == nullptr) plan.stack.name = name;
  return plan;
}

Plan stack_from(const Preset& preset) {
  return stack_from(parse_yaml(preset.text, std::string{preset.name}), preset.name, {});
}

}  // namespace

const Plan& default_stack() {
  static const Plan plan = stack_from(choose_preset({kDefaultStack}, stack_presets()));
  return plan;
}

Plan read_stack(const Value& value, Reading& reading) {
  if (value.kind == Value::Kind::map) return stack_from(value, "custom", default_stack());
  const std::string path = codec::path.parse(value);
  if (const auto preset = preset_unless_file(value.field(), path, stack_presets())) {
    return stack_from(*preset);
  }
  return stack_from(parse_yaml(read_input(path, FileKind::stack, reading), path),
                    std::filesystem::path{path}.filename().string(), default_stack());
}

bool is_preset_stack(const workloads::Stack& stack) {
  if (stack == default_stack().stack) return true;
  const auto preset = find_preset(stack.name, stack_presets());
  return preset && stack == stack_from(*preset).stack;
}

}  // namespace astra::simulation
