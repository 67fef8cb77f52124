// The one list of the sources of schedules. For each it says when the source is a candidate, how it
// makes a schedule, and how that is described. A new source is a new row.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "collectives/nccl/rings.hpp"
#include "collectives/schedule_builder.hpp"
#include "collectives/synthesis/chunk_schedule.hpp"

namespace astra::collectives {

/// What decides which sources may run a group's collective.
struct SourceQuery {
  const CollectivePolicy& policy;
  CollectiveKind kind{};
  std::uint32_t members = 0;
  bool listed = false;       ///< As for `ScheduleBuilder::candidates`.
  bool lists_pairs = false;  ///< As for `ScheduleBuilder`'s constructor.
  bool has_given_schedule = false;

  [[nodiscard]] const KindPolicy& asked() const { return policy.kinds[index_of(kind)]; }
  /// The one arrangement that the policy allows the built-in algorithms, if it names one.
  [[nodiscard]] std::optional<Arrangement> prescribed() const {
    if (listed && policy.flat_subgroups) return Arrangement::subgroup;
    return asked().flat ? std::optional{Arrangement::listed} : std::nullopt;
  }
};

/// A collective whose source, algorithms and layout are settled.
struct DecidedCall {
  const CollectiveRequest& request;
  const Decision& decision;
  const Layout& layout;

  /// The root, as a member of the layout's grid.
  [[nodiscard]] std::uint32_t root() const {
    return has_root(request.kind) ? layout.members[request.root] : 0;
  }
};

namespace {

/// Where each pair of members costs work, `auto` offers an all-to-all in one phase up to this many.
constexpr std::uint32_t kMostFlatAllToAllMembers = 1024;

using Arrangements = std::vector<Arrangement>;

Arrangements offer_if(bool applies, Arrangement arrangement) {
  return applies ? Arrangements{arrangement} : Arrangements{};
}

Arrangements offer_given(const SourceQuery& query) {
  return offer_if(query.has_given_schedule, Arrangement::listed);
}

Arrangements offer_nccl(const SourceQuery& query) {
  return offer_if(query.asked().by_nccl, Arrangement::nccl);
}

Arrangements offer_patterns(const SourceQuery& query) {
  if (const std::optional<Arrangement> prescribed = query.prescribed()) return {*prescribed};
  // The routes of an all-to-all already cross the dimensions in turn, so phases mostly add waiting.
  if (query.kind == CollectiveKind::all_to_all && query.asked().names_no_pattern() &&
      (!query.lists_pairs || query.members <= kMostFlatAllToAllMembers)) {
    return {Arrangement::ring, Arrangement::hierarchical};
  }
  return {Arrangement::hierarchical};
}

Arrangements offer_rings_by_nic(const SourceQuery& query) {
  return offer_if(
      query.asked().names_no_pattern() && query.policy.chunks == 0 && !query.prescribed(),
      Arrangement::nic_rings);
}

Arrangements offer_synthesis(const SourceQuery& query) {
  return offer_if(synthesizes(query.policy, query.kind), Arrangement::listed);
}

/// "ring on nvlink, halving-doubling on rail".
std::string describe_sides(const topologies::Topology& topology, const Layout& layout,
                           const Schedule& schedule) {
  std::string text;
  for (std::uint32_t side = 0; side < layout.axes.size(); ++side) {
    const Phase& phase = *std::ranges::find(schedule.phases, side, &Phase::side);
    text += (side == 0 ? "" : ", ") + to_string(phase.pattern.algorithm);
    if (topology.axes().size() > 1 && layout.axes[side] != kNone) {
      text += fmt::format(" on {}", topology.axes()[layout.axes[side]].name);
    }
  }
  return text;
}

/// Gives phases the schedules that their dimensions bring, and adds those to the description.
void use_own_phases(const topologies::Topology& topology, synthesis::OwnPhases& own_phases,
                    const Layout& layout, DescribedSchedule& made) {
  for (Phase& phase : made.schedule.phases) {
    if (layout.axes[phase.side] == kNone) continue;
    const topologies::Axis& axis = topology.axes()[layout.axes[phase.side]];
    const std::string name = own_phases.fill(phase, axis.dimension);
    if (name.empty()) continue;
    const std::string clause = fmt::format(
        ", {} for the {} on {}", name, name_of(phase.pattern.kind, kCollectiveKinds), axis.name);
    if (made.algorithm.find(clause) == std::string::npos) made.algorithm += clause;
  }
}

/// A flat subgroup ignores a list of algorithms, which a user would not expect.
void warn_of_flat_subgroup(const KindPolicy& asked, Warnings& warnings) {
  const std::vector<Algorithm>& list = asked.algorithms;
  if (list.size() <= 1 || asked.names_no_pattern() ||
      std::ranges::count(list, Pattern::one_way_ring, &Algorithm::pattern) == std::ssize(list)) {
    return;
  }
  warnings.add(
      WarningCode::simplified,
      "as in ASTRA-sim, a group of some of the ranks runs one ring, and not the algorithm of "
      "each dimension; --set cluster.collectives.flat_subgroups=false changes that");
}

}  // namespace

struct ScheduleBuilder::Sources {
  /// Which of the later sources are still candidates beside one that offers something.
  enum class Rivals : std::uint8_t { none, synthesis, all };

  struct Row {
    Source source{};
    /// The arrangements in which it would run the collective; none if it does not apply.
    Arrangements (*offer)(const SourceQuery&) = nullptr;
    Rivals rivals = Rivals::all;
    Schedule (*make)(ScheduleBuilder&, const DecidedCall&) = nullptr;
    /// Completes a schedule that is to run, and not only to be tried, with its description.
    void (*finish)(ScheduleBuilder&, const DecidedCall&, DescribedSchedule&) = nullptr;
  };

  /// Indexed by `Source`.
  static std::span<const Row> rows() {
    static constexpr auto kRows = std::to_array<Row>({
        {.source = Source::given,
         .offer = offer_given,
         .rivals = Rivals::none,
         .make = make_explicit,
         .finish = finish_explicit},
        {.source = Source::nccl,
         .offer = offer_nccl,
         .rivals = Rivals::synthesis,
         .make = make_nccl,
         .finish = finish_nccl},
        {.source = Source::patterns,
         .offer = offer_patterns,
         .make = make_patterns,
         .finish = finish_patterns},
        {.source = Source::nic_rings,
         .offer = offer_rings_by_nic,
         .make = make_nic_rings,
         .finish = finish_nic_rings},
        {.source = Source::synthesis,
         .offer = offer_synthesis,
         .make = make_explicit,
         .finish = finish_explicit},
    });
    return kRows;
  }

  static Schedule make_explicit(ScheduleBuilder& builder, const DecidedCall& call) {
    const CollectivePolicy& policy = builder.policy_;
    const CollectiveRequest& request = call.request;
    const synthesis::ChunkSchedule& steps = *call.decision.chunk_schedule;
    std::optional<Transport> transport;
    if (nccl::runs(policy, request.kind)) {
      transport = builder.nccl_.explicit_transport(request.kind, request.size, call.layout.npus,
                                                   steps.protocol);
    }
    if (steps.trees && transport) {
      // NCCL's own times cover the sums.
      return steps.trees->schedule(request.size, *transport,
                                   std::max(transport->inside.delay, transport->between.delay), {});
    }
    if (steps.trees) {
      const Transport own{.wire = 1 / builder.library_.efficiency,
                          .launch = checked_sum(policy.endpoint_delay, builder.library_.launch)};
      return steps.trees->schedule(request.size, own, policy.endpoint_delay,
                                   policy.reduction_bandwidth);
    }
    Schedule made = steps.collective.schedule(request.size);
    made.transport = transport;
    if (!transport) made.endpoint_delay = policy.endpoint_delay;
    builder.add_library(made);
    return made;
  }

  static void finish_explicit(ScheduleBuilder& /*builder*/, const DecidedCall& call,
                              DescribedSchedule& made) {
    made.algorithm = call.decision.chunk_schedule->name;
    made.chunks = call.decision.chunk_schedule->chunks;
  }

  static Schedule make_nccl(ScheduleBuilder& builder, const DecidedCall& call) {
    return builder.nccl_.schedule(call.request.kind, call.request.size, call.root(),
                                  call.layout.npus, call.decision.selection);
  }

  static void finish_nccl(ScheduleBuilder& builder, const DecidedCall& call,
                          DescribedSchedule& made) {
    const nccl::Communicator& group = builder.nccl_.communicator(call.layout.npus);
    made.algorithm = nccl::describe(call.request.kind, call.decision.selection, group);
    made.chunks = nccl::is_point_to_point(call.request.kind) ? 1 : size32(group.channels);
  }

  /// The decision's algorithms and chunks, with all else as the builder's policy has it.
  static Choice choice_of(const ScheduleBuilder& builder, const DecidedCall& call) {
    const Decision& decision = call.decision;
    return builder.choice(call.request.kind, decision.arrangement, decision.choice.sides,
                          decision.choice.chunks);
  }

  static Schedule make_patterns(ScheduleBuilder& builder, const DecidedCall& call) {
    Schedule made = make_schedule(call.request.kind, call.request.size, call.layout.grid,
                                  call.root(), choice_of(builder, call));
    for (Phase& phase : made.phases) {
      phase.pattern.tiered = phase.pattern.algorithm.pattern == Pattern::in_network &&
                             builder.topology_.axes()[call.layout.axes[phase.side]].tiered;
    }
    builder.add_library(made);
    return made;
  }

  static void finish_patterns(ScheduleBuilder& builder, const DecidedCall& call,
                              DescribedSchedule& made) {
    made.algorithm = describe_sides(builder.topology_, call.layout, made.schedule);
    for (const Phase& phase : made.schedule.phases) {
      made.chunks = std::max(made.chunks, call.decision.choice.chunks * phase.pattern.segments);
    }
    use_own_phases(builder.topology_, builder.own_phases_, call.layout, made);
    if (call.decision.arrangement == Arrangement::subgroup) {
      warn_of_flat_subgroup(builder.policy_.kinds[index_of(call.request.kind)], builder.warnings_);
    }
  }

  static Schedule make_nic_rings(ScheduleBuilder& builder, const DecidedCall& call) {
    const Choice choice = choice_of(builder, call);
    Schedule made = nccl::channel_rings(call.request.kind, call.request.size, call.root(),
                                        builder.nccl_.communicator(call.layout.npus),
                                        choice.sides.front().segments);
    made.endpoint_delay = choice.endpoint_delay;
    builder.add_library(made);
    return made;
  }

  static void finish_nic_rings(ScheduleBuilder& /*builder*/, const DecidedCall& /*call*/,
                               DescribedSchedule& made) {
    made.algorithm = "one-way-ring through each NIC";
    made.chunks = size32(made.schedule.lanes);
  }
};

std::vector<Decision> ScheduleBuilder::candidates(
    CollectiveKind kind, std::uint32_t members, bool listed,
    const synthesis::ChunkSchedule* chunk_schedule) const {
  using Rivals = Sources::Rivals;
  const SourceQuery query{.policy = policy_,
                          .kind = kind,
                          .members = members,
                          .listed = listed,
                          .lists_pairs = lists_pairs_,
                          .has_given_schedule = chunk_schedule != nullptr};
  std::vector<Decision> all;
  Rivals rivals = Rivals::all;
  for (const Sources::Row& row : Sources::rows()) {
    if (rivals < (row.source == Source::synthesis ? Rivals::synthesis : Rivals::all)) continue;
    for (const Arrangement arrangement : row.offer(query)) {
      all.push_back(
          {.arrangement = arrangement, .chunk_schedule = chunk_schedule, .source = row.source});
      rivals = std::min(rivals, row.rivals);
    }
  }
  return all;
}

Schedule ScheduleBuilder::schedule(const CollectiveRequest& request, const Decision& decision,
                                   const Layout& layout) {
  return Sources::rows()[index_of(decision.source)].make(*this, {request, decision, layout});
}

DescribedSchedule ScheduleBuilder::described(const CollectiveRequest& request,
                                             const Decision& decision, const Layout& layout) {
  DescribedSchedule made{.schedule = schedule(request, decision, layout)};
  Sources::rows()[index_of(decision.source)].finish(*this, {request, decision, layout}, made);
  return made;
}

}  // namespace astra::collectives
