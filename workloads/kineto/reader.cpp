#include "workloads/kineto/reader.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/format.h>

#include "astra_core/io/file_stream.hpp"
#include "astra_core/io/shared_inputs.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/parallel.hpp"
#include "astra_core/quantity.hpp"
#include "astra_core/text.hpp"
#include "workloads/kineto/assemble.hpp"
#include "workloads/kineto/group_members.hpp"

namespace astra::workloads {
namespace {

using kineto::RankDraft;

bool starts_like_profile(const std::string& path) {
  std::string head(std::size_t{16} << 10U, '\0');
  head.resize(FileStream{path}.read(head));
  const std::string_view text =
      trim_space(std::string_view{head}.substr(head.starts_with("\xef\xbb\xbf") ? 3 : 0));
  const auto has = [&](std::string_view key) { return text.find(key) != std::string_view::npos; };
  if (text.starts_with('[')) return has("\"ph\"");
  return text.starts_with('{') &&
         (has("\"traceEvents\"") || has("\"deviceProperties\"") || has("\"distributedInfo\""));
}

std::vector<RankDraft> draft_file(const std::string& path) {
  kineto::ProfileFile file = kineto::read_events(path);
  const auto is_idle = [](const kineto::RankEvents& rank) { return rank.ops.empty(); };
  if (file.ranks.empty() || std::ranges::any_of(file.ranks, is_idle)) {
    throw InputError{{path},
                     "the profile has no work on a CUDA or ROCm device",
                     "record it with activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]"};
  }
  std::vector<RankDraft> drafts;
  drafts.reserve(file.ranks.size());
  for (kineto::RankEvents& rank : file.ranks)
    drafts.push_back(kineto::draft_rank(std::move(rank), file));
  return drafts;
}

/// The 3 of "rank3_trace.json", "rank-3.json" or "worker3.pt.trace.json", or `kNone`.
Rank rank_in_name(const std::string& path) {
  const std::string name = fold_case(std::filesystem::path{path}.filename().string());
  for (const std::string_view word : {"rank", "worker"}) {
    const std::size_t at = name.find(word);
    if (at == std::string::npos) continue;
    const std::size_t digits =
        std::min(name.find_first_not_of("-_", at + word.size()), name.size());
    Rank rank = kNone;
    std::from_chars(name.data() + digits, name.data() + name.size(), rank);
    if (rank < kMaxNpus) return rank;
  }
  return kNone;
}

/// Older profiles do not say their rank. Then a file's name does, or else each process is one.
void number_ranks(std::vector<RankDraft>& drafts, Warnings& warnings) {
  std::map<std::int64_t, Rank> processes;
  for (RankDraft& draft : drafts) {
    if (draft.rank == kNone) draft.rank = rank_in_name(draft.path);
    if (draft.rank != kNone) continue;
    draft.rank = processes.try_emplace(draft.process, size32(processes)).first->second;
  }
  if (processes.size() > 1) {
    warnings.add(WarningCode::assumed,
                 "the profiles do not say their ranks, so they are numbered in order of file name");
  }
}

/// A profiler's schedule that repeats writes a file for each rank and cycle. The last cycle is the
/// best warmed up.
void keep_last_cycle(std::vector<RankDraft>& drafts, Warnings& warnings) {
  std::ranges::stable_sort(
      drafts, {}, [](const RankDraft& draft) { return std::pair{draft.rank, -draft.span.start}; });
  const auto earlier = std::ranges::unique(drafts, {}, &RankDraft::rank);
  if (earlier.empty()) return;
  warnings.add(
      WarningCode::ignored,
      fmt::format(
          "ranks have several profiles, so the latest of each is used, such as {}; {} are left out",
          drafts.front().path, earlier.size()));
  drafts.erase(earlier.begin(), earlier.end());
}

std::vector<RankDraft> draft_files(const std::vector<std::string>& paths, unsigned threads,
                                   const OnProgress& progress, Warnings& warnings) {
  std::vector<std::vector<RankDraft>> of_file(paths.size());
  parallel_for(paths.size(), threads, progress, "files",
               [&](std::size_t index) { of_file[index] = draft_file(paths[index]); });
  std::vector<RankDraft> drafts;
  for (std::vector<RankDraft>& some : of_file) std::ranges::move(some, std::back_inserter(drafts));
  number_ranks(drafts, warnings);
  keep_last_cycle(drafts, warnings);
  if (std::ranges::any_of(drafts, &RankDraft::has_several_devices)) {
    warnings.add(WarningCode::simplified,
                 "a process of the profile drives several GPUs, which are simulated as one NPU");
  }
  const RankDraft& worst = *std::ranges::max_element(drafts, {}, &RankDraft::untraced);
  if (worst.untraced > (worst.span.end - worst.span.start) / 100) {
    warnings.add(WarningCode::assumed,
                 fmt::format("the profile lacks kernels of its CUDA graphs, so {} of gaps in them "
                             "are taken for compute",
                             format_time(kineto::to_time(worst.untraced))));
  }
  return drafts;
}

/// The job's number of ranks, as the files state it. A merged file does not, but its groups show
/// how many there were.
std::uint32_t size_of_job(const std::vector<RankDraft>& drafts, const GroupLists& listed) {
  const RankDraft& stated = *std::ranges::max_element(drafts, {}, &RankDraft::job_ranks);
  for (const RankDraft& draft : drafts) {
    if (stated.job_ranks == 0 ||
        (draft.rank < stated.job_ranks && draft.job_ranks % stated.job_ranks == 0)) {
      continue;
    }
    throw InputError{{draft.path},
                     fmt::format("rank {} here does not belong to the job of {} ranks in {}",
                                 draft.rank, stated.job_ranks, stated.path),
                     "keep the profiles of each run in a folder of their own"};
  }
  if (stated.job_ranks > 0) return stated.job_ranks;
  std::int64_t ranks = drafts.back().rank + 1;
  for (const RankDraft& draft : drafts) {
    for (const kineto::GroupFacts& group : draft.groups) {
      ranks = std::max(ranks, group.size);
      for (const Rank rank : kineto::members_of(group, 0))
        ranks = std::max<std::int64_t>(ranks, rank + 1);
    }
  }
  for (const auto& [name, group] : listed) {
    for (const Rank rank : group.ranks) ranks = std::max<std::int64_t>(ranks, rank + 1);
  }
  return static_cast<std::uint32_t>(ranks);
}

}  // namespace

std::vector<std::string> find_profiles(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (fs::is_regular_file(path, absent)) {
    return starts_like_profile(path) ? std::vector{path} : std::vector<std::string>{};
  }
  std::set<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator{path, absent}) {
    const std::string name = entry.path().filename().string();
    // Hidden files include the "._rank0.json" that macOS puts into archives.
    if (!name.starts_with('.') && (name.ends_with(".json") || name.ends_with(".json.gz")) &&
        entry.is_regular_file(absent)) {
      files.insert(entry.path().string());
    }
  }
  std::vector<std::string> paths;
  for (const std::string& file : files) {
    const bool was_unpacked =
        file.ends_with(".gz") && files.contains(file.substr(0, file.size() - 3));
    if (!was_unpacked && starts_like_profile(file)) paths.push_back(file);
  }
  return paths;
}

Workload read_profile(const std::vector<std::string>& paths, const WorkloadFiles& options,
                      unsigned threads, Warnings& warnings, SharedInputs* shared,
                      const OnProgress& progress) {
  const GroupLists listed = options.groups.empty() ? GroupLists{} : read_group_file(options.groups);
  // The files mean the same whatever the size of the job that is asked for.
  std::vector<RankDraft> drafts =
      shared == nullptr
          ? draft_files(paths, threads, progress, warnings)
          : *read_once(shared, options.path, kLargeInputsKept, warnings,
                       [&](Warnings& own) { return draft_files(paths, threads, progress, own); });
  const std::uint32_t job_ranks = size_of_job(drafts, listed);
  Workload workload =
      kineto::assemble(std::move(drafts), job_ranks,
                       options.replicate == 0 ? job_ranks : options.replicate, listed, warnings);
  workload.source = options.path;
  return workload;
}

}  // namespace astra::workloads
