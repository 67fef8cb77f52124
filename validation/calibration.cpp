#include "validation/calibration.hpp"

#include <algorithm>
#include <filesystem>

#include "astra_core/io/file.hpp"
#include "astra_core/io/yaml_writer.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/settings/sections/sections.hpp"

namespace astra::validation {
namespace {

bool same_value(const Value& first, const Value& second) {
  return first.kind == second.kind && first.text == second.text &&
         std::ranges::equal(first.children, second.children, [&](auto& one, auto& other) {
           return (first.kind != Value::Kind::map || one.key == other.key) &&
                  same_value(one, other);
         });
}

/// The dimensions as a map by name, which a cluster file takes as changes to those of its base.
Value dimensions_by_name(Value network) {
  network.kind = Value::Kind::map;
  for (Value& dimension : network.children) dimension.key = dimension.find("name")->text;
  return network;
}

/// Takes out of a map what `base` has too.
void keep_changes(Value& map, const Value& base) {
  std::erase_if(map.children, [&](const Value& entry) {
    const Value* old = base.find(entry.key);
    return old != nullptr && same_value(entry, *old);
  });
  for (Value& entry : map.children) {
    const Value* old = base.find(entry.key);
    if (old == nullptr || old->kind != entry.kind) continue;
    if (entry.kind == Value::Kind::map) keep_changes(entry, *old);
    if (entry.key != "network") continue;
    Value changed = dimensions_by_name(entry);
    const Value before = dimensions_by_name(*old);
    if (std::ranges::equal(changed.children, before.children, {}, &Value::key, &Value::key)) {
      keep_changes(changed, before);
      entry = std::move(changed);
    }
  }
}

/// The file's own name will tell it from the cluster that it came from, so it holds no name.
Value without_name(const simulation::Cluster& cluster) {
  Value file = simulation::cluster_section().write(cluster);
  std::erase_if(file.children, [](const Value& entry) { return entry.key == "name"; });
  return file;
}

/// All the keys of the cluster that a preset's name or a file's content gives.
Value written_as_read(const Value& source) {
  Reading reading;
  return without_name(simulation::read_cluster(source, reading));
}

/// Changes cannot take away what their base has, so they may give another cluster, or none.
bool reads_back_as(const Value& changes, const Value& whole) {
  try {
    return same_value(written_as_read(changes), whole);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::string base_preset_of(const simulation::Settings& settings) {
  const std::string& name = settings.cluster.name;
  for (const std::string& path : settings.inputs) {
    std::error_code ignored;
    if (std::filesystem::path{path}.filename() != name ||
        !std::filesystem::is_regular_file(path, ignored)) {
      continue;
    }
    // A cluster that --network describes has that file's name too, and that may be no YAML.
    const std::string text = read_text(path);
    if (!text.starts_with("base:") && text.find("\nbase:") == std::string::npos) continue;
    const Value file = parse_yaml(text, path);
    const Value* base = file.find("base");
    if (base != nullptr && simulation::find_preset(base->text, simulation::cluster_presets()))
      return base->text;
  }
  return {};
}

std::string cluster_file(const simulation::Cluster& cluster, std::string base) {
  if (std::ranges::count(simulation::cluster_presets(), cluster.name, &Preset::name) > 0)
    base = cluster.name;
  const Value whole = without_name(cluster);
  if (base.empty()) return format_yaml(whole);

  Value preset = scalar(base);
  Value changes = whole;
  keep_changes(changes, written_as_read(preset));
  preset.key = "base";
  changes.children.insert(changes.children.begin(), {*whole.find("version"), preset});
  return format_yaml(reads_back_as(changes, whole) ? changes : whole);
}

}  // namespace astra::validation
