#include "simulation/run_limits.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

namespace astra::simulation {
namespace {

/// Either of these counts is about an hour's work.
constexpr double kMaxTransfers = 3e10;
constexpr double kMaxTasks = 3e10;

// Rough sizes in bytes. They err on the low side, so that no run that fits is refused.
constexpr double kRankBytes = 200;
constexpr double kGroupMemberBytes = 40;
constexpr double kPeerBytes = 30;
constexpr double kPlayedRankBytes = 700;
constexpr double kPathStepBytes = 32;

/// The machine's memory in bytes, or less if this process has a limit.
double memory_at_hand() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  return std::min(
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGE_SIZE)),
      static_cast<double>(limit.rlim_cur));
}

void require_memory(double bytes, std::string_view hint) {
  constexpr double kAlwaysFits = 1U << 26U;
  if (bytes < kAlwaysFits || bytes <= memory_at_hand()) return;
  throw InputError{{},
                   fmt::format("this run needs {:.1f} GiB of memory or more, and there are {:.1f}",
                               bytes / 0x1p30, memory_at_hand() / 0x1p30),
                   hint};
}

/// A hint against the first thing that keeps the shortcuts from shortening this run.
std::string_view way_to_play_less(const Settings& settings, const ReducedRun& run) {
  if (!settings.shortcuts) return "leave out --no-shortcuts";
  if (!backends::traits_of(settings.backend).folds) return "use --backend flow";
  if (played_grain(settings) == Grain::messages) return "use --grain phases, or fewer chunks";
  if (run.folded() == nullptr && settings.speed_spread > 0) {
    return "simulate fewer micro-batches or NPUs, or leave out --speed-spread";
  }
  return "simulate fewer micro-batches, passes or NPUs";
}

/// The steps that critical paths will hold. A communicator's ranks share one path, with about half
/// of one member's tasks. A rank that calls no collective has all its tasks on a path of its own.
double path_steps(const ReducedRun& run) {
  const ExecutionGraph& graph = run.graph();
  double steps = 0;
  for (std::uint32_t rank = 0; rank < graph.ranks.size(); ++rank) {
    const auto calls = graph.calls_of(rank);
    const double sharing =
        calls.empty() ? 1 : 2.0 * graph.communicator_sizes[calls[0].communicator];
    steps += run.tasks(rank) / sharing;
  }
  return steps;
}

double transfers_to_play(const Settings& settings, const Lowered& lowered) {
  if (!times_collectives_alone(settings)) return lowered.transfers;
  // At the least, each collective that has no lockstep equivalent is played once.
  double transfers = 0;
  for (std::size_t index = 0; index < lowered.use_of.size(); ++index) {
    const Collective& collective = lowered.graph.collectives[index];
    if (collective.lockstep == kNone) transfers += lowered.schedule_transfers[collective.schedule];
  }
  return transfers;
}

}  // namespace

void refuse_too_large(std::span<const PlacedJob> jobs, std::uint32_t slices) {
  double bytes = 0;
  for (const PlacedJob& job : jobs) {
    for (const workloads::RankBinding& rank : job.workload->ranks) {
      bytes += kRankBytes + (kGroupMemberBytes * size32(rank.groups)) +
               (kPeerBytes * size32(rank.peers));
    }
  }
  require_memory(bytes / slices, "simulate fewer NPUs, or use a larger machine");
}

void refuse_too_long(const Settings& settings, const Lowered& lowered, const ReducedRun& run) {
  const std::string_view hint = way_to_play_less(settings, run);
  const auto require = [&](double count, double limit, std::string_view what) {
    if (count <= limit) return;
    throw InputError{{},
                     fmt::format("this run has {:.2g} {}, about {:.1f} hours' work, and the limit "
                                 "is {:.0g}",
                                 count, what, count / limit, limit),
                     hint};
  };
  double tasks = 0;
  for (std::uint32_t rank = 0; rank < run.graph().ranks.size(); ++rank) tasks += run.tasks(rank);
  require(tasks, kMaxTasks, "operations to play");
  if (run.folded() == nullptr && run.regions().groups().empty()) {
    require(transfers_to_play(settings, lowered), kMaxTransfers, "transfers");
  }
  require_memory(
      (kPlayedRankBytes * size32(run.graph().ranks)) + (kPathStepBytes * path_steps(run)), hint);
}

}  // namespace astra::simulation
