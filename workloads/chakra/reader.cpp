#include "workloads/chakra/reader.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include <fmt/core.h>

#include "astra_core/io/shared_inputs.hpp"
#include "astra_core/limits.hpp"
#include "workloads/chakra/all_to_all.hpp"
#include "workloads/chakra/binder.hpp"

namespace astra::workloads {
namespace {

/// Each reading thread holds a file open and two in memory, and storage is hardly faster with more
/// threads.
constexpr unsigned kMostReaders = 8;

/// Each thread takes a run of neighbouring ranks, whose files are most alike. Of several faults,
/// the one of the lowest rank is reported.
std::vector<RankTrace> read_rank_traces(const std::vector<std::string>& paths, unsigned threads,
                                        const OnProgress& progress) {
  const std::size_t shares =
      std::min<std::size_t>(std::clamp(threads, 1U, kMostReaders), paths.size());
  std::vector<RankTrace> traces(paths.size());
  ProgramPool drafts;
  std::atomic<bool> abandoned = false;
  std::atomic<std::size_t> done = 0;
  const auto read_share = [&](std::size_t share) {
    RankTraceReader reader{drafts};
    const std::size_t end = paths.size() * (share + 1) / shares;
    for (std::size_t rank = paths.size() * share / shares; rank < end && !abandoned; ++rank) {
      traces[rank] = reader.read(paths[rank], rank + 1 == end);
      progress("files", ++done, paths.size());
    }
  };
  std::vector<std::future<void>> others;
  try {
    for (std::size_t share = 1; share < shares; ++share) {
      others.push_back(std::async(read_share, share));
    }
    read_share(0);
    for (auto& other : others) other.get();
  } catch (...) {
    abandoned = true;
    throw;
  }
  return traces;
}

void report_remarks(const std::vector<RankTrace>& traces, Warnings& warnings) {
  const auto report = [&](std::int64_t TraceRemarks::* count, const char* text) {
    std::int64_t total = 0;
    for (const RankTrace& trace : traces) total += trace.remarks.*count;
    if (total > 0) warnings.add(WarningCode::assumed, text, total);
  };
  report(&TraceRemarks::converted_files,
         "the trace comes from Chakra's text converter, which stores nanoseconds as microseconds "
         "and drops the choice of dimensions; give the text workload itself instead");
  report(&TraceRemarks::dropped_control_edges,
         "ctrl_deps that name an absent node or lie on a cycle are dropped");
  report(&TraceRemarks::launches,
         "communication nodes on the CPU without a kind or size are taken as CPU work");
  report(&TraceRemarks::lost_collectives,
         "NCCL kernels that were converted to compute nodes keep their recorded time, whatever the "
         "network; give the PyTorch profile itself instead");
  report(&TraceRemarks::sized_in_elements,
         "the trace comes from STAGE, whose sizes count elements and are read as bytes; "
         "--comm-scale 2 gives the traffic of a 16-bit type");
  report(&TraceRemarks::invalid_nodes, "nodes of type INVALID take no time");
  report(&TraceRemarks::unawaited_collectives,
         "no node waits for the trace's collectives, so the network cannot delay its compute; if "
         "it was converted from PyTorch, give the profile itself instead");
  report(&TraceRemarks::files_without_nodes, "a rank's file has no nodes, so the rank stays idle");
}

}  // namespace

Workload read_chakra(const TraceFiles& files, const WorkloadFiles& options, const RankGrid& grid,
                     unsigned threads, Warnings& warnings, SharedInputs* shared,
                     const OnProgress& progress) {
  const std::uint32_t recorded = size32(files.paths);
  if (options.replicate > kMaxNpus) {
    throw InputError{{"--replicate"},
                     fmt::format("{} ranks pass the limit of {}", options.replicate, kMaxNpus),
                     "ask for fewer"};
  }
  if (options.replicate != 0 && options.replicate != recorded && recorded > 1) {
    throw InputError{{files.prefix},
                     fmt::format("only one rank can be replicated, and the trace has {}", recorded),
                     fmt::format("give one of its files, such as {}", files.paths.front())};
  }
  GroupLists listed = options.groups.empty() ? GroupLists{} : read_group_file(options.groups);
  // The files mean the same on every cluster, and only their groups differ.
  const auto read = read_once(
      shared, fmt::format("{} {}", recorded, files.paths.front()), kLargeInputsKept, warnings,
      [&](Warnings&) { return read_rank_traces(files.paths, threads, progress); });
  const std::vector<RankTrace>& traces = *read;
  if (std::ranges::all_of(traces, [](const auto& trace) { return trace.draft->ops.empty(); })) {
    throw InputError{{files.paths.front()}, "the trace has no nodes", "record or convert it again"};
  }
  const std::uint32_t stated = stated_job_size(traces);
  if (recorded > 1 && stated != 0 && stated != recorded) {
    throw InputError{
        {files.prefix},
        fmt::format("the trace has {} ranks' files, and says that its job had {}", recorded,
                    stated),
        fmt::format("add the missing files, or give one of them with --replicate {}", stated)};
  }
  const std::uint32_t ranks =
      options.replicate != 0 ? options.replicate : std::max(recorded, stated);
  report_remarks(traces, warnings);
  if (ranks != recorded) {
    warnings.add(WarningCode::simplified,
                 fmt::format("one recorded rank is replicated over {} ranks", ranks));
  }

  Workload workload{.source = files.prefix,
                    .ranks = std::vector<RankBinding>(ranks),
                    .format = WorkloadFormat::chakra};
  GroupResolver groups{std::move(listed), traces, ranks, grid.sides, workload.groups, warnings};
  RankBinder binder{workload, groups, warnings};
  for (Rank rank = 0; rank < ranks; ++rank) {
    binder.bind(rank, traces[rank % recorded], files.paths[rank % recorded]);
  }
  binder.finish(shared == nullptr);
  join_uneven_all_to_alls(workload);
  return workload;
}

}  // namespace astra::workloads
