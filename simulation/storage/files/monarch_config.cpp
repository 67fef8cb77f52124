#include "simulation/storage/files/monarch_config.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "astra_core/io/foreign_keys.hpp"
#include "astra_core/text.hpp"
#include "simulation/storage/files/tiers.hpp"

namespace astra::simulation::storage {
namespace {

using Names = std::span<const std::string_view>;

/// Maps that only hold other keys. The two layouts differ in these, and hardly in what they hold.
constexpr auto kMonarchGroups =
    std::to_array<std::string_view>({"data_plane", "hierarchical_stage", "handlers", "type_configs",
                                     "data_governance", "metadata_options"});

constexpr auto kMonarchKeys = std::to_array<std::string_view>(
    {"hierarchy", "shared_tpool_size", "control_policy", "placement_policy", "async_placement",
     "dedicated_thread_pool", "shared_file_descriptors", "has_shareable_file_descriptors",
     // These have no bearing on time.
     "type", "metadata_container", "metadata_container_service", "workspace", "home_dir", "debug",
     "debug_logs", "profiler"});

constexpr auto kMonarchTierKeys = std::to_array<std::string_view>(
    {"type", "subtype", "max_storage_size", "block_size", "prefix", "tpool_size"});

constexpr auto kMonarchTierTypes =
    std::to_array<std::string_view>({"file_system", "memory_buffer"});
constexpr auto kMonarchPlacements =
    std::to_array<std::string_view>({"push_down", "first_level_only"});

/// The values of the known keys of a map and of the groups in it.
class MonarchKeys {
 public:
  MonarchKeys(const Value& map, Names keys, Names groups, Warnings& warnings)
      : keys_{keys}, groups_{groups}, warnings_{warnings} {
    gather(map);
  }

  /// Null if it is absent.
  [[nodiscard]] const Value* operator[](std::string_view key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? nullptr : found->second;
  }
  [[nodiscard]] bool is_off(std::string_view key) const {
    return (*this)[key] != nullptr && !parse_flag((*this)[key]->field());
  }

 private:
  void gather(const Value& map) {
    for (const Value& entry : map.entries()) {
      const auto is_it = [&](std::string_view name) { return same_name(name, entry.key); };
      if (std::ranges::any_of(groups_, is_it)) {
        gather(entry);
      } else if (const auto key = std::ranges::find_if(keys_, is_it); key != keys_.end()) {
        values_[*key] = &entry;
      } else {
        pass_over(entry);
      }
    }
  }

  void pass_over(const Value& entry) {
    std::vector<std::string_view> known{keys_.begin(), keys_.end()};
    known.insert(known.end(), groups_.begin(), groups_.end());
    pass_over_key(entry, known, warnings_);
  }

  Names keys_;
  Names groups_;
  Warnings& warnings_;
  std::map<std::string_view, const Value*> values_;
};

/// Refuses what Monarch itself cannot run.
void check_handlers(const MonarchKeys& keys, const Location& where, Warnings& warnings) {
  const Value* control = keys["control_policy"];
  if (control == nullptr || !is_word(*control, "solo_placement")) {
    throw InputError{control == nullptr ? where : control->where(),
                     "the control_policy is not solo_placement, the only one that works in Monarch",
                     "write \"control_policy: solo_placement\" under data_plane.handlers"};
  }
  for (const std::string_view key : {"shared_file_descriptors", "has_shareable_file_descriptors"}) {
    if (keys.is_off(key)) {
      keys[key]->field().refuse("does not work in Monarch, whose copies share descriptors",
                                "set it to true");
    }
  }
  if (keys.is_off("dedicated_thread_pool")) {
    warnings.add(
        WarningCode::simplified,
        fmt::format(
            "{}: simulated with a dedicated_thread_pool; without one, Monarch's reader blocks for "
            "ever when a tier is full",
            to_string(keys["dedicated_thread_pool"]->where())));
  }
}

void match_tiers(const Value& hierarchy, std::vector<Tier>& tiers) {
  const std::size_t count = hierarchy.children.size();
  if (tiers.empty()) tiers = blank_tiers(hierarchy);
  if (count == 1) tiers.erase(tiers.begin(), tiers.end() - 1);
  if (tiers.size() != count) {
    throw InputError{
        hierarchy.where(),
        fmt::format("the hierarchy has {} tiers, and the scenario {}", count, tiers.size()),
        "give the scenario's \"tiers\" an entry with the speeds of each, in the same order"};
  }
}

void read_monarch_tier(const Value& entry, bool is_last, bool has_shared_pool, Tier& tier,
                       Warnings& warnings) {
  const MonarchKeys keys{entry, kMonarchTierKeys, {}, warnings};
  if (const Value* type = keys["type"])
    static_cast<void>(choose_name(type->field(), kMonarchTierTypes));
  if (const Value* block = keys["block_size"]) tier.block_size = parse_block_size(*block);
  if (const Value* size = keys["max_storage_size"]) {
    const Bytes quota = parse_size(size->field());
    if (tier.quota && *tier.quota != quota) {
      warnings.add(WarningCode::ignored,
                   fmt::format("{}: the max_storage_size of {} replaces the quota of tier {}",
                               to_string(size->where()), format_size(quota), excerpt(tier.name)));
    }
    tier.quota = quota;
  }
  tier.copy_threads = 0;
  if (is_last || has_shared_pool) return;
  if (keys["tpool_size"] == nullptr) {
    throw InputError{entry.where(), "the tier has no threads to copy with",
                     "give it a tpool_size, or the hierarchy a shared_tpool_size"};
  }
  tier.copy_threads = codec::kCount<kMaxThreads>.parse(*keys["tpool_size"]);
}

}  // namespace

void apply_monarch_config(const Value& config, Scenario& scenario, Warnings& warnings) {
  const MonarchKeys keys{config, kMonarchKeys, kMonarchGroups, warnings};
  const Value* hierarchy = keys["hierarchy"];
  if (hierarchy == nullptr || hierarchy->kind != Value::Kind::list || hierarchy->children.empty()) {
    throw InputError{(hierarchy == nullptr ? config : *hierarchy).where(),
                     "no tier holds the dataset",
                     "list the tiers under data_plane.hierarchical_stage.hierarchy"};
  }
  std::vector<Tier>& tiers = scenario.tiers;
  match_tiers(*hierarchy, tiers);
  const Value* shared_pool = keys["shared_tpool_size"];
  for (std::size_t index = 0; index < tiers.size(); ++index) {
    read_monarch_tier(hierarchy->children[index], index + 1 == tiers.size(), shared_pool != nullptr,
                      tiers[index], warnings);
  }
  if (tiers.size() == 1) return;

  check_handlers(keys, config.where(), warnings);
  if (shared_pool != nullptr)
    scenario.copy_threads = codec::kCount<kMaxThreads>.parse(*shared_pool);
  if (keys.is_off("async_placement")) {
    // The one thread that decides also copies.
    scenario.copy_threads = 1;
    for (Tier& tier : tiers) tier.copy_threads = 0;
  }
  const Value* placement = keys["placement_policy"];
  if (placement != nullptr && choose_name(placement->field(), kMonarchPlacements) == 1) {
    tiers.front().quota = Bytes{INT64_MAX};
    warnings.add(WarningCode::suspect,
                 fmt::format("{}: first_level_only puts every file on tier {}, whatever its quota",
                             to_string(placement->where()), excerpt(tiers.front().name)));
  }
}

}  // namespace astra::simulation::storage
