#include "validation/calibration.hpp"

#include <algorithm>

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

}  // namespace

std::string cluster_file(const simulation::Cluster& cluster) {
  Value file = simulation::cluster_section().write(cluster);
  if (std::ranges::count(simulation::cluster_presets(), cluster.name, &Preset::name) > 0) {
    Reading reading;
    Value base = scalar(cluster.name);
    const Value version = *file.find("version");
    keep_changes(file,
                 simulation::cluster_section().write(simulation::read_cluster(base, reading)));
    base.key = "base";
    file.children.insert(file.children.begin(), {version, base});
  }
  // The file's own name will tell it from the cluster that it came from.
  std::erase_if(file.children, [](const Value& entry) { return entry.key == "name"; });
  return format_yaml(file);
}

}  // namespace astra::validation
