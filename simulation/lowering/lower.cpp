#include "simulation/lowering/lower.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "simulation/lowering/comm_lowering.hpp"
#include "simulation/lowering/placement.hpp"
#include "simulation/lowering/tasks.hpp"

namespace astra::simulation {

using workloads::RankBinding;
using workloads::Workload;

namespace {

/// For each rank, the groups that it is in and its seat in each.
class GroupRanks {
 public:
  explicit GroupRanks(const Workload& workload) : first_(workload.ranks.size() + 1) {
    for (const workloads::Group& group : workload.groups) {
      for (const Rank rank : group.ranks) ++first_[rank];
    }
    std::inclusive_scan(first_.begin(), first_.end(), first_.begin());
    group_ranks_.resize(first_.back());
    for (std::uint32_t group = size32(workload.groups); group-- > 0;) {
      const std::vector<Rank>& ranks = workload.groups[group].ranks;
      for (std::uint32_t group_rank = 0; group_rank < ranks.size(); ++group_rank) {
        group_ranks_[--first_[ranks[group_rank]]] = {group, group_rank};
      }
    }
  }

  [[nodiscard]] std::uint32_t of(Rank rank, std::uint32_t group) const {
    const std::span own{group_ranks_.data() + first_[rank], group_ranks_.data() + first_[rank + 1]};
    return std::ranges::lower_bound(own, std::pair{group, 0U})->second;
  }

 private:
  std::vector<std::size_t> first_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> group_ranks_;
};

class Lowering {
 public:
  Lowering(const Settings& settings, const topologies::Topology& topology, Warnings& warnings)
      : settings_{settings},
        warnings_{warnings},
        comm_ops_{settings, topology, graph_, warnings},
        speeds_{npu_speeds(settings, topology.npu_count())} {
    graph_.overlap_loss = settings.cluster.npu.overlap_loss;
    add_speed_profiles();
  }

  void add(const PlacedJob& placed) {
    const Workload& workload = *placed.workload;
    std::vector<LoweredProgram> programs;
    const std::uint32_t first_program = size32(graph_.programs);
    for (const auto& program : workload.programs) {
      programs.push_back(lower_program(program, *placed.job, settings_.cluster));
      graph_.programs.push_back(std::move(programs.back().graph));
    }
    const GroupRanks group_ranks{workload};
    std::vector<std::uint32_t> communicators(workload.groups.size(), kNone);
    const std::uint32_t first_rank = size32(graph_.ranks);
    reserve(workload, programs);
    std::int64_t untimed = 0;
    for (Rank rank = 0; rank < workload.ranks.size(); ++rank) {
      const RankBinding& binding = workload.ranks[rank];
      const LoweredProgram& program = programs[binding.program];
      untimed += program.untimed;
      graph_.ranks.push_back({first_program + binding.program, size32(graph_.calls),
                              size32(graph_.endpoints),
                              program.uses_remote_memory ? memory_of(placed.npus[rank]) : 0,
                              1 / speeds_[index_of(placed.npus[rank])]});
      if (const auto profile = profiles_.find(placed.npus[rank]); profile != profiles_.end()) {
        graph_.ranks.back().speed_profile = profile->second;
      }
      graph_.endpoints.resize(graph_.endpoints.size() + program.endpoints.size());
      for (const LoweredProgram::CallSite& site : program.calls) {
        const std::uint32_t group = binding.groups[site.group];
        if (communicators[group] == kNone) {
          communicators[group] = comm_ops_.collectives().add_communicator(placed, group);
        }
        graph_.calls.push_back(comm_ops_.collectives().call(
            communicators[group], group_ranks.of(rank, group), site.request, site.times));
      }
    }
    connect_endpoints(placed, programs, first_rank);
    connect_copies(placed, programs, first_rank);
    warn_of_untimed(placed, untimed);
  }

  /// A job that runs alone, without the others, need not use their schedules.
  Lowered finish(bool has_all_jobs) {
    if (has_all_jobs) comm_ops_.collectives().refuse_unused_schedules();
    comm_ops_.finish();
    Lowered lowered;
    comm_ops_.add_traffic(lowered, sends_);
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

  void connect_copies(const PlacedJob& placed, const std::vector<LoweredProgram>& programs,
                      std::uint32_t first_rank) {
    for (Rank rank = 0; rank < placed.npus.size(); ++rank) {
      std::uint32_t index = graph_.ranks[first_rank + rank].first_endpoint;
      for (const LoweredProgram::Endpoint& endpoint :
           programs[placed.workload->ranks[rank].program].endpoints) {
        if (endpoint.copy) {
          graph_.endpoints[index] = size32(graph_.connections);
          graph_.connections.push_back(
              comm_ops_.sink(placed.npus[rank], *endpoint.copy, endpoint.carried));
          sends_.push_back(endpoint.times);
        }
        ++index;
      }
    }
  }

  void reserve(const Workload& workload, const std::vector<LoweredProgram>& programs) {
    std::size_t calls = graph_.calls.size();
    std::size_t endpoints = graph_.endpoints.size();
    for (const RankBinding& rank : workload.ranks) {
      calls += programs[rank.program].calls.size();
      endpoints += programs[rank.program].endpoints.size();
    }
    graph_.ranks.reserve(graph_.ranks.size() + workload.ranks.size());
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

  /// A send and a receive share a mailbox if sender, receiver, tag and size agree.
  void connect_endpoints(const PlacedJob& placed, const std::vector<LoweredProgram>& programs,
                         std::uint32_t first_rank) {
    struct End {
      Rank sender;
      std::uint32_t endpoint;  ///< In the graph.
      std::int64_t tag;
      const LoweredProgram::Endpoint* use;
      [[nodiscard]] auto key() const { return std::tuple{sender, tag, use->size}; }
    };
    const std::vector<RankBinding>& ranks = placed.workload->ranks;
    const auto for_each_end = [&](const auto& visit) {
      for (Rank rank = 0; rank < ranks.size(); ++rank) {
        std::uint32_t index = graph_.ranks[first_rank + rank].first_endpoint;
        for (const LoweredProgram::Endpoint& endpoint : programs[ranks[rank].program].endpoints) {
          const std::uint32_t number = index++;
          if (endpoint.copy) continue;
          const workloads::Peer& peer = ranks[rank].peers[endpoint.peer];
          visit(endpoint.sends ? peer.rank : rank,
                End{endpoint.sends ? rank : peer.rank, number, peer.tag, &endpoint});
        }
      }
    };
    // A counting sort by receiver.
    std::vector<std::size_t> first(ranks.size() + 1);
    for_each_end([&](Rank receiver, const End&) { ++first[receiver]; });
    std::inclusive_scan(first.begin(), first.end(), first.begin());
    std::vector<End> ends(first.back());
    for_each_end([&](Rank receiver, const End& end) { ends[--first[receiver]] = end; });

    graph_.connections.reserve(graph_.connections.size() + (ends.size() / 2));
    for (Rank receiver = 0; receiver < ranks.size(); ++receiver) {
      const std::span own{ends.data() + first[receiver], ends.data() + first[receiver + 1]};
      std::ranges::sort(own, {}, &End::key);
      const End* previous = nullptr;
      for (const End& end : own) {
        if (previous == nullptr || previous->key() != end.key()) {
          graph_.connections.push_back(comm_ops_.connection(
              placed.npus[end.sender], placed.npus[receiver], end.use->carried, size32(ranks)));
          sends_.push_back(0);
        }
        previous = &end;
        graph_.endpoints[end.endpoint] = size32(graph_.connections) - 1;
        if (end.use->sends) {
          sends_.back() += end.use->times;
        } else {
          graph_.connections.back().receiver = first_rank + receiver;
        }
      }
    }
  }

  void warn_of_untimed(const PlacedJob& placed, std::int64_t untimed) {
    if (untimed == 0) return;
    if (placed.job->timing == Timing::replay) {
      warnings_.add(WarningCode::suspect,
                    fmt::format("{}: {} nodes have no duration to replay, so each takes 1 ns",
                                placed.workload->source, format_count(untimed)));
      return;
    }
    warnings_.add(WarningCode::suspect,
                  fmt::format("{}: {} compute nodes have no duration and no roofline time, so each "
                              "takes 1 ns; if they "
                              "count their operations, use --timing roofline with an NPU's peak "
                              "rate (in a system file, "
                              "roofline-enabled and peak-perf)",
                              placed.workload->source, format_count(untimed)));
  }

  const Settings& settings_;
  Warnings& warnings_;
  ExecutionGraph graph_;
  CommLowering comm_ops_;
  std::vector<double> speeds_;
  std::map<NpuId, std::uint32_t> profiles_;  ///< In the graph's speed profiles.
  std::vector<std::int64_t> sends_;          ///< By mailbox.
};

}  // namespace

Grain played_grain(const Settings& settings) {
  return backends::traits_of(settings.backend).whole_messages ? Grain::messages : settings.grain;
}

Lowered lower(const Settings& settings, const topologies::Topology& topology,
              std::span<const PlacedJob> jobs, Warnings& warnings) {
  Lowering lowering{settings, topology, warnings};
  for (const PlacedJob& job : jobs) lowering.add(job);
  return lowering.finish(jobs.size() >= settings.jobs.size());
}

}  // namespace astra::simulation
