#include "simulation/lowering/lower.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "simulation/lowering/comm_lowering.hpp"
#include "simulation/lowering/connections.hpp"
#include "simulation/lowering/placement.hpp"
#include "simulation/lowering/slicer.hpp"
#include "simulation/lowering/tasks.hpp"

namespace astra::simulation {

using workloads::Workload;

namespace {

/// For each rank that a graph holds, its group rank in each of its groups. Only the members that
/// the graph holds are counted.
class GroupRanks {
 public:
  explicit GroupRanks(const HeldRanks& held) : first_(held.ranks.size() + 1) {
    const std::vector<workloads::Group>& groups = held.job.workload->groups;
    const auto for_each_member = [&](const workloads::Group& group, const auto& visit) {
      std::uint32_t group_rank = 0;
      for (const Rank rank : group.ranks) {
        if (held.position[rank] != kNone) visit(held.position[rank], group_rank++);
      }
    };
    for (const workloads::Group& group : groups) {
      for_each_member(group, [&](std::uint32_t place, std::uint32_t) { ++first_[place]; });
    }
    std::inclusive_scan(first_.begin(), first_.end(), first_.begin());
    group_ranks_.resize(first_.back());
    for (std::uint32_t group = size32(groups); group-- > 0;) {
      for_each_member(groups[group], [&](std::uint32_t place, std::uint32_t group_rank) {
        group_ranks_[--first_[place]] = {group, group_rank};
      });
    }
  }

  /// `place` is the rank's position among those that are held.
  [[nodiscard]] std::uint32_t of(std::uint32_t place, std::uint32_t group) const {
    const std::span own{group_ranks_.data() + first_[place],
                        group_ranks_.data() + first_[place + 1]};
    return std::ranges::lower_bound(own, std::pair{group, 0U})->second;
  }

 private:
  std::vector<std::size_t> first_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> group_ranks_;
};

/// Whether a program uses what is no part of the topology, and so need not repeat with it.
bool leaves_the_network(const LoweredProgram& program) {
  return program.uses_remote_memory ||
         std::ranges::any_of(program.endpoints,
                             [](const auto& endpoint) { return endpoint.copy.has_value(); });
}

/// One attempt to lower jobs. It drops from `shifts` those that do not hold.
class Lowering {
 public:
  Lowering(const Settings& settings, const topologies::Topology& topology,
           std::vector<Shift>& shifts, Warnings& warnings)
      : settings_{settings},
        topology_{topology},
        shifts_{shifts},
        warnings_{warnings},
        comm_ops_{settings, topology, graph_, warnings} {
    graph_.overlap_loss = settings.cluster.npu.overlap_loss;
    add_speed_profiles();
  }

  /// False if a shift was dropped too late for this attempt.
  bool add(const PlacedJob& placed) {
    const Workload& workload = *placed.workload;
    std::vector<LoweredProgram> programs;
    const std::uint32_t first_program = size32(graph_.programs);
    for (const auto& program : workload.programs) {
      programs.push_back(lower_program(program, *placed.job, settings_.cluster));
      graph_.programs.push_back(std::move(programs.back().graph));
    }
    communicators_.assign(workload.groups.size(), kNone);
    Slicer& slicer = slicer_.emplace(topology_, placed, shifts_);
    if (std::ranges::any_of(programs, leaves_the_network)) slicer.drop_all_shifts();
    if (!shifts_.empty()) try_shifts_on_first_rank(placed, programs[workload.ranks[0].program]);

    const std::vector<Rank>& ranks = slicer.choose_ranks();
    std::vector<std::uint32_t> position(placed.npus.size(), kNone);
    for (std::uint32_t place = 0; place < ranks.size(); ++place) position[ranks[place]] = place;
    const HeldRanks held{.job = placed,
                         .programs = programs,
                         .ranks = ranks,
                         .position = position,
                         .first = size32(graph_.ranks)};
    const GroupRanks group_ranks{held};
    reserve(held);
    std::int64_t untimed = 0;
    for (std::uint32_t place = 0; place < held.ranks.size(); ++place) {
      const workloads::RankBinding& binding = workload.ranks[held.ranks[place]];
      const LoweredProgram& program = programs[binding.program];
      untimed += program.untimed;
      add_rank(placed.npus[held.ranks[place]], first_program + binding.program, program);
      for (const LoweredProgram::CallSite& site : program.calls) {
        const std::uint32_t group = binding.groups[site.group];
        const std::uint32_t copies =
            slicer.copies_of(group, communicator_of(placed, group), graph_);
        graph_.calls.push_back(
            call(placed, group, group_ranks.of(place, group), site.request, site.times * copies));
      }
      if (slicer.is_stale()) return false;
    }
    connect_endpoints(held, comm_ops_, graph_, messages_);
    warn_of_untimed(placed, untimed * slicer.copies());
    return true;
  }

  /// A job that runs alone, without the others, need not use their schedules.
  Lowered finish(bool has_all_jobs) {
    if (has_all_jobs) comm_ops_.collectives().refuse_unused_schedules();
    comm_ops_.finish();
    Lowered lowered;
    for (std::int64_t& count : messages_) count *= orbit_size(shifts_);
    comm_ops_.add_traffic(lowered, messages_);
    if (!shifts_.empty()) lowered.slice = slicer_->take_slice(graph_, lowered.links);
    lowered.graph = std::move(graph_);
    return lowered;
  }

 private:
  void add_speed_profiles() {
    std::map<NpuId, std::vector<SpeedProfile::Interval>> intervals;
    for (const NpuFault& fault : settings_.npu_faults) {
      intervals[fault.npu].push_back({fault.start, fault.end, fault.speed});
    }
    for (const auto& [npu, own] : intervals) {
      profiles_[npu] = size32(graph_.speed_profiles);
      graph_.speed_profiles.emplace_back(own);
    }
  }

  /// Rank 0 is in every slice and comes first, so a shift that fails on its collectives, as nearly
  /// all that fail do, seldom costs a second attempt.
  void try_shifts_on_first_rank(const PlacedJob& placed, const LoweredProgram& program) {
    for (const LoweredProgram::CallSite& site : program.calls) {
      call(placed, placed.workload->ranks[0].groups[site.group], 0, site.request, 0);
    }
  }

  void add_rank(NpuId npu, std::uint32_t number, const LoweredProgram& program) {
    const auto profile = profiles_.find(npu);
    graph_.ranks.push_back({.program = number,
                            .first_call = size32(graph_.calls),
                            .first_endpoint = size32(graph_.endpoints),
                            .memory = program.uses_remote_memory ? memory_of(npu) : 0,
                            .speed_profile = profile == profiles_.end() ? kNone : profile->second});
    graph_.endpoints.resize(graph_.endpoints.size() + program.endpoints.size());
  }

  std::uint32_t communicator_of(const PlacedJob& placed, std::uint32_t group) {
    if (communicators_[group] == kNone) {
      communicators_[group] = comm_ops_.collectives().add_communicator(placed, group);
    }
    return communicators_[group];
  }

  /// A collective that is new is routed through the slicer, which may drop shifts.
  Call call(const PlacedJob& placed, std::uint32_t group, std::uint32_t group_rank,
            const collectives::CollectiveRequest& request, std::int64_t times) {
    slicer_->begin_group(group);
    comm_ops_.router().sum_with(shifts_.empty() ? nullptr : &*slicer_);
    const Call made =
        comm_ops_.collectives().call(communicator_of(placed, group), group_rank, request, times);
    comm_ops_.router().sum_with(nullptr);
    if (!shifts_.empty() && !graph_.schedule_of(made.collective).joint) slicer_->drop_all_shifts();
    return made;
  }

  void reserve(const HeldRanks& held) {
    std::size_t calls = graph_.calls.size();
    std::size_t endpoints = graph_.endpoints.size();
    for (const Rank rank : held.ranks) {
      const LoweredProgram& program = held.programs[held.job.workload->ranks[rank].program];
      calls += program.calls.size();
      endpoints += program.endpoints.size();
    }
    graph_.ranks.reserve(graph_.ranks.size() + held.ranks.size());
    graph_.calls.reserve(calls);
    graph_.endpoints.reserve(endpoints);
  }

  std::uint32_t memory_of(NpuId npu) {
    const RemoteMemory& memory = settings_.cluster.remote_memory;
    std::uint32_t index = 0;
    if (memory.sharing == MemorySharing::per_npu) index = index_of(npu);
    if (memory.sharing == MemorySharing::per_node) index = index_of(npu) / memory.npus_per_node;
    graph_.memories = std::max(graph_.memories, index + 1);
    return index;
  }

  void warn_of_untimed(const PlacedJob& placed, std::int64_t untimed) {
    if (untimed == 0) return;
    if (placed.job->timing == Timing::replay) {
      warnings_.add(WarningCode::suspect,
                    fmt::format("{}: {} operations have no duration to replay, so each takes 1 ns",
                                placed.workload->source, format_count(untimed)));
      return;
    }
    warnings_.add(WarningCode::suspect,
                  fmt::format("{}: {} compute operations have no duration and no roofline time, so "
                              "each takes 1 ns; if they count their FLOPs, use --timing roofline "
                              "with an NPU's peak rate (in a system file, roofline-enabled and "
                              "peak-perf)",
                              placed.workload->source, format_count(untimed)));
  }

  const Settings& settings_;
  const topologies::Topology& topology_;
  std::vector<Shift>& shifts_;
  Warnings& warnings_;
  ExecutionGraph graph_;
  CommLowering comm_ops_;
  std::map<NpuId, std::uint32_t> profiles_;   ///< In the graph's speed profiles.
  std::vector<std::int64_t> messages_;        ///< By connection.
  std::vector<std::uint32_t> communicators_;  ///< By group of the job at hand.
  std::optional<Slicer> slicer_;              ///< Of the job at hand.
};

}  // namespace

Grain played_grain(const Settings& settings) {
  return backends::traits_of(settings.backend).whole_messages ? Grain::messages : settings.grain;
}

Lowered lower(const Settings& settings, const topologies::Topology& topology,
              std::span<const PlacedJob> jobs, Warnings& warnings, std::vector<Shift> shifts) {
  const std::vector<double> speeds = npu_speeds(settings, topology.npu_count());
  for (;;) {
    Warnings of_attempt;
    Lowering lowering{settings, topology, shifts, of_attempt};
    const auto add = [&](const PlacedJob& job) { return lowering.add(job); };
    if (!std::ranges::all_of(jobs, add)) continue;
    Lowered lowered = lowering.finish(jobs.size() >= settings.jobs.size());
    set_speeds(lowered, jobs, speeds);
    warnings.add(of_attempt);
    return lowered;
  }
}

void set_speeds(Lowered& lowered, std::span<const PlacedJob> jobs, std::span<const double> speeds) {
  const auto slowness = [&](NpuId npu) { return 1 / speeds[index_of(npu)]; };
  auto setup = lowered.graph.ranks.begin();
  if (!lowered.slice) {
    for (const PlacedJob& job : jobs) {
      for (const NpuId npu : job.npus) setup++->slowness = slowness(npu);
    }
    return;
  }
  Slice& slice = *lowered.slice;
  const std::vector<NpuId>& npus = jobs.front().npus;
  slice.slowness.clear();
  slice.slowness.reserve(npus.size());
  for (const Rank rank : slice.ranks) {
    setup++->slowness = slowness(npus[rank]);
    for (const Rank offset : slice.offsets) slice.slowness.push_back(slowness(npus[rank + offset]));
  }
}

}  // namespace astra::simulation
