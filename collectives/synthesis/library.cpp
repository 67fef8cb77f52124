#include "collectives/synthesis/library.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include "astra_core/io/file.hpp"
#include "astra_core/text.hpp"
#include "collectives/msccl/algo.hpp"
#include "collectives/msccl/export.hpp"
#include "collectives/synthesis/files/timetable_csv.hpp"
#include "collectives/synthesis/synthesize.hpp"

namespace astra::synthesis {
namespace {

/// Beyond these, one call is millions of messages, and a training step has many calls.
constexpr std::uint32_t kMostMembersInRun = 1024;
constexpr std::uint32_t kMostAllToAllMembersInRun = 256;

std::string describe_call(CollectiveKind kind, std::uint32_t members, std::uint32_t root) {
  return fmt::format("{} among {} NPUs{}", name_of(kind, kCollectiveKinds), format_count(members),
                     has_root(kind) ? fmt::format(" with root {}", root) : "");
}

bool asks_for(const CollectivePolicy& policy, CollectiveKind kind, Pattern pattern) {
  const std::vector<Algorithm>& asked = policy.kinds[index_of(kind)].algorithms;
  return std::ranges::count(asked, pattern, &Algorithm::pattern) > 0;
}

std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs_in(const StepGraph& graph) {
  std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
  for (const StepGraph::Step& step : graph.steps) {
    for (const StepGraph::Send& send : step.sends) {
      pairs.emplace(step.member, graph.steps[send.step].member);
    }
  }
  return {pairs.begin(), pairs.end()};
}

}  // namespace

Library::Library(const Topology& topology, const CollectivePolicy& policy, std::uint64_t seed,
                 Warnings& warnings)
    : topology_{topology}, policy_{policy}, seed_{seed}, warnings_{warnings} {
  files_.reserve(policy.schedule_files.size());
  for (const std::string& path : policy.schedule_files) files_.push_back(read_file(path));
}

Library::File Library::read_file(const std::string& path) {
  const std::string text = read_text(path);
  File file{path, {.name = std::filesystem::path{path}.filename().string()}};
  ExplicitCollective& collective = file.script.collective;
  bool follows_links = true;
  if (trim_space(text).starts_with('<')) {
    const msccl::Algo algo = msccl::read_algo(text, path);
    collective = msccl::verify(algo);
    follows_links = algo.name == msccl::kExportName;
  } else {
    collective = to_explicit(read_timetable(text, path));
    if (const auto fault = collective.fault()) {
      throw InputError{{path},
                       fmt::format("this {} gives a wrong result: {}",
                                   name_of(collective.kind, kCollectiveKinds), *fault),
                       "a member is an NPU and a block is a chunk; check that chunk's rows"};
    }
  }
  const StepGraph& steps = *collective.steps;
  const auto blocks = static_cast<std::uint32_t>(steps.blocks);
  file.script.chunks = has_root(collective.kind) ? blocks : std::max(blocks / steps.members, 1U);
  if (follows_links) file.links = pairs_in(steps);
  return file;
}

const Script* Library::find(CollectiveKind kind, Bytes size, std::uint32_t root,
                            std::span<const NpuId> npus) {
  if (const Script* saved = find_file(kind, root, npus)) return saved;
  const bool wanted = asks_for(policy_, kind, Pattern::synthesized);
  return wanted && !name_of(kind, kKinds).empty() ? make(kind, size, root, npus) : nullptr;
}

Library::Group& Library::group_of(std::span<const NpuId> npus) {
  if (!sockets_) sockets_.emplace(topology_);
  std::vector<NpuId> key{npus.begin(), npus.end()};
  const auto found = groups_.find(key);
  if (found != groups_.end()) return found->second;
  return groups_.emplace(std::move(key), Group{{*sockets_, npus}}).first->second;
}

const Script* Library::find_file(CollectiveKind kind, std::uint32_t root,
                                 std::span<const NpuId> npus) {
  if (!files_.empty()) asked_[{kind, size32(npus)}] = root;
  const auto file = std::find_if(files_.rbegin(), files_.rend(), [&](const File& candidate) {
    const ExplicitCollective& collective = candidate.script.collective;
    return collective.kind == kind && collective.steps->members == npus.size() &&
           collective.root == root;
  });
  if (file == files_.rend()) return nullptr;
  const Peers* peers = file->links.empty() ? nullptr : &group_of(npus).peers;
  for (const auto& [src, dst] : file->links) {
    if (peers->joins(src, dst)) continue;
    throw InputError{{file->path},
                     fmt::format("this schedule is for another topology: it sends from NPU {} to "
                                 "NPU {}, and no link or switch joins them here",
                                 index_of(npus[src]), index_of(npus[dst])),
                     "synthesise it again for this network, or use --algorithm synthesized"};
  }
  if (asks_for(policy_, kind, Pattern::nccl)) {
    warnings_.add(
        fmt::format("{} runs on ideal links, without the NCCL model's overheads; compare it with "
                    "--algorithm auto",
                    file->path));
  }
  file->used = true;
  return &file->script;
}

const Script* Library::make(CollectiveKind kind, Bytes size, std::uint32_t root,
                            std::span<const NpuId> npus) {
  const std::uint32_t most =
      kind == CollectiveKind::all_to_all ? kMostAllToAllMembersInRun : kMostMembersInRun;
  if (npus.size() > most) {
    warnings_.add(fmt::format("the {} uses a built-in algorithm: a run synthesises for up to {}",
                              describe_call(kind, size32(npus), root), format_count(most)));
    return nullptr;
  }
  Group& group = group_of(npus);
  if (group.wiring == kNone) {
    // Switches that differ only at a higher degree would cost some speed, never the result.
    const std::uint32_t degree = group.peers.full_degree();
    group.wiring =
        wirings_.try_emplace({degree, group.peers.unwind(2)}, size32(wirings_)).first->second;
  }
  const auto bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(size.count, 1));
  const Bytes size_class{static_cast<std::int64_t>(std::bit_floor(bytes))};
  const auto [entry, is_new] = made_.try_emplace({group.wiring, kind, root, size_class});
  if (is_new) {
    const Synthesized made = synthesize(
        group.peers,
        {.kind = kind, .size = size_class, .root = root, .search = {Effort::fast, seed_}});
    entry->second = {made.collective, "synthesized", made.solution.timetable.task.chunks_each};
  }
  return &entry->second;
}

void Library::refuse_unused_files() const {
  const auto unused = std::ranges::find(files_, false, &File::used);
  if (unused == files_.end()) return;
  const auto& [kind, root, steps] = unused->script.collective;
  const auto same = asked_.find({kind, steps->members});
  if (same != asked_.end() && same->second == root) {
    throw InputError{
        {unused->path},
        fmt::format("a later file is also for the {}", describe_call(kind, steps->members, root)),
        "give one of the two"};
  }
  std::vector<std::string> calls;
  calls.reserve(asked_.size());
  for (const auto& [call, last_root] : asked_) {
    calls.push_back(describe_call(call.first, call.second, last_root));
  }
  throw InputError{{unused->path},
                   fmt::format("this schedule is for the {}, and this run has {}",
                               describe_call(kind, steps->members, root),
                               calls.empty() ? "no collective"
                                             : fmt::format("only: {}", fmt::join(calls, ", "))),
                   "give a schedule for one of the run's groups, or use --algorithm synthesized"};
}

}  // namespace astra::synthesis
