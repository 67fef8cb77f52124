#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "collectives/schedule_builder.hpp"
#include "collectives/synthesis/library.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::simulation::synthesis {

/// How the settings' backend and routing can play a schedule of trees.
[[nodiscard]] collectives::synthesis::TreePlay tree_play_of(const Settings& settings);

/// Synthesises schedules during a run, and keeps one only if the run's own backend plays it faster
/// than the built-in choice. Groups that run side by side and share links form a team, whose trees
/// are packed together and whose schedules are played together.
class Synthesizer {
 public:
  using Groups = std::vector<std::vector<NpuId>>;

  /// Keeps references to all four.
  Synthesizer(const Settings& settings, const topologies::Topology& topology,
              collectives::synthesis::Library& library, Warnings& warnings);

  /// The schedule that the group is to run, or null if none is clearly faster than the other
  /// sources. `cohort` has the groups beside it, itself included, and must outlive the synthesizer;
  /// it is null if the group runs alone. `listed` is as for `ScheduleBuilder::candidates`.
  [[nodiscard]] const collectives::synthesis::ChunkSchedule* winner(
      const collectives::CollectiveRequest& request, std::span<const NpuId> npus, bool listed,
      const Groups* cohort);

 private:
  enum class Method : std::uint8_t { built_in, trees, timetable };
  using Call = std::tuple<CollectiveKind, std::uint32_t>;     ///< A kind and its root.
  using Verdicts = std::map<std::pair<Bytes, bool>, Method>;  ///< By size, and whether listed.

  /// One tree-packing problem and its results, which all teams that pose it share.
  struct Study {
    collectives::synthesis::TreeProblem problem;
    double cut = 0;
    std::optional<collectives::synthesis::TreePacking> packing;
    std::vector<const collectives::synthesis::ChunkSchedule*>
        portable;  ///< By group: its trees, unless they name links.
    Verdicts verdicts;
  };
  /// A team's view of a `Study`, on its own links.
  struct Posing {
    Study* study = nullptr;
    std::vector<topologies::LinkId> links;
    std::vector<const collectives::synthesis::ChunkSchedule*>
        trees;  ///< By group, once they are made.
  };
  struct Team {
    Groups groups;
    std::map<Call, Posing> posings;
  };
  struct TeamPlace {
    Team* team = nullptr;
    std::uint32_t group = 0;
  };

  [[nodiscard]] TeamPlace place_of(std::span<const NpuId> npus, const Groups* cohort);
  void form_teams(const Groups& groups, const Groups* cohort);
  /// Null if the team is too large for trees.
  [[nodiscard]] Posing* posing_of(Team& team, const Call& call);
  [[nodiscard]] const std::vector<const collectives::synthesis::ChunkSchedule*>& trees_of(
      const Team& team, Posing& posing);
  [[nodiscard]] Method contest(const collectives::CollectiveRequest& request, bool listed,
                               const Team& team, Posing* posing);
  /// The time of the groups together. With no schedules, they run what the other sources give.
  [[nodiscard]] Time play(
      const collectives::CollectiveRequest& request, bool listed, const Groups& groups,
      std::span<const collectives::synthesis::ChunkSchedule* const> chunk_schedules);

  const Settings& settings_;
  const topologies::Topology& topology_;
  collectives::synthesis::Library& library_;
  Warnings& warnings_;
  std::optional<Settings> without_;  ///< The settings without synthesis, once they are needed.
  std::deque<Team> teams_;
  std::map<std::pair<const Groups*, std::vector<NpuId>>, TeamPlace> places_;
  std::deque<Study> studies_;
  /// Of teams that are too large for trees, by the shapes of their groups.
  std::map<std::pair<Call, std::vector<std::vector<std::uint32_t>>>, Verdicts> large_;
  std::deque<collectives::synthesis::ChunkSchedule> chunk_schedules_;
};

}  // namespace astra::simulation::synthesis
