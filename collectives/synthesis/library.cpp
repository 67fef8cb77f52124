#include "collectives/synthesis/library.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <set>
#include <stdexcept>

#include <fmt/format.h>

#include "astra_core/io/file.hpp"
#include "astra_core/text.hpp"
#include "collectives/custom.hpp"
#include "collectives/msccl/algo.hpp"
#include "collectives/msccl/export.hpp"
#include "collectives/synthesis/files/timetable_csv.hpp"
#include "collectives/synthesis/synthesize.hpp"
#include "workloads/chakra/custom_collective.hpp"

namespace astra::collectives::synthesis {
namespace {

bool same_call(const ExplicitCollective& one, const ExplicitCollective& other) {
  return one.kind == other.kind && one.root == other.root &&
         one.steps->members == other.steps->members;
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

std::string describe_call(CollectiveKind kind, std::uint32_t members, std::uint32_t root) {
  return fmt::format("{} among {} NPUs{}", name_of(kind, kCollectiveKinds), format_count(members),
                     has_root(kind) ? fmt::format(" with root {}", root) : "");
}

Library::Library(const topologies::Topology& topology, const CollectivePolicy& policy,
                 TreePlay tree_play, std::uint64_t seed, Warnings& warnings)
    : topology_{topology},
      policy_{policy},
      tree_play_{tree_play},
      seed_{seed},
      warnings_{warnings} {
  files_.reserve(policy.schedule_files.size());
  for (const std::string& path : policy.schedule_files) {
    File file = read_file(path);
    for (const File& earlier : files_) {
      if (!same_call(earlier.chunk_schedule.collective, file.chunk_schedule.collective) ||
          earlier.smallest < file.smallest || earlier.largest > file.largest) {
        continue;
      }
      const auto& [kind, root, steps] = earlier.chunk_schedule.collective;
      throw InputError{{earlier.path},
                       fmt::format("a later file is also for the {}, at all of this one's sizes",
                                   describe_call(kind, steps->members, root)),
                       "give one of the two, or give each its own minBytes and maxBytes"};
    }
    files_.push_back(std::move(file));
  }
  for (const auto& [name, kind] : kCollectiveKinds) {
    const std::string& prefix = policy.kinds[index_of(kind)].custom;
    if (prefix.empty()) continue;
    const ExplicitCollective custom{kind, 0,
                                    std::make_shared<const StepGraph>(custom_steps(
                                        workloads::read_custom_collective(prefix), kind))};
    if (const auto fault = custom.fault()) {
      throw InputError{{prefix},
                       fmt::format("this custom {} cannot finish: {}", name, *fault),
                       "check the dependencies of its sends and receives"};
    }
    custom_[index_of(kind)] = ChunkSchedule{custom, "custom"};
  }
}

Library::File Library::read_file(const std::string& path) {
  const std::string text = read_text(path);
  File file{path, {.name = std::filesystem::path{path}.filename().string()}};
  ExplicitCollective& collective = file.chunk_schedule.collective;
  bool follows_links = true;
  if (trim_space(text).starts_with('<')) {
    const msccl::Algo algo = msccl::read_algo(text, path);
    collective = msccl::verify(algo);
    follows_links = algo.name == msccl::kExportName;
    file.chunk_schedule.protocol = algo.protocol;
    file.smallest = algo.smallest;
    file.largest = algo.largest;
  } else if (is_trees_csv(text)) {
    file.trees = read_trees(text, path);
    if (const auto fault = fault_of(file.trees->forest)) {
      throw std::logic_error{"spanning trees fail the verifier: " + *fault};
    }
    collective = chunked(file.trees->forest, {}).collective;
    follows_links = false;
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
  file.chunk_schedule.chunks =
      has_root(collective.kind) ? blocks : std::max(blocks / steps.members, 1U);
  if (follows_links) file.links = pairs_in(steps);
  return file;
}

const ChunkSchedule* Library::saved(CollectiveKind kind, Bytes size, std::uint32_t root,
                                    std::span<const NpuId> npus) {
  const ChunkSchedule* const file = find_file(kind, size, root, npus);
  return file != nullptr ? file : find_custom(kind, size32(npus));
}

const LinkChart& Library::chart() {
  if (!chart_) chart_.emplace(topology_);
  return *chart_;
}

const ChunkSchedule* Library::find_custom(CollectiveKind kind, std::uint32_t members) {
  const std::optional<ChunkSchedule>& custom = custom_[index_of(kind)];
  if (!custom) return nullptr;
  if (custom->collective.steps->members == members) return &*custom;
  warnings_.add(WarningCode::simplified,
                fmt::format("{} is written for {} ranks, so a group of {} uses the built-in {}",
                            policy_.kinds[index_of(kind)].custom, custom->collective.steps->members,
                            members, name_of(kind, kCollectiveKinds)));
  return nullptr;
}

Library::Group& Library::group_of(std::span<const NpuId> npus) {
  if (!sockets_) sockets_.emplace(chart());
  std::vector<NpuId> key{npus.begin(), npus.end()};
  const auto found = groups_.find(key);
  if (found != groups_.end()) return found->second;
  return groups_.emplace(std::move(key), Group{{*sockets_, npus}}).first->second;
}

void Library::check_links(const File& file, std::span<const NpuId> npus) {
  if (file.links.empty()) return;
  const Peers& peers = group_of(npus).peers;
  for (const auto& [src, dst] : file.links) {
    if (peers.joins(src, dst)) continue;
    throw InputError{{file.path},
                     fmt::format("this schedule is for another topology: it sends from NPU {} to "
                                 "NPU {}, and no link or switch joins them here",
                                 index_of(npus[src]), index_of(npus[dst])),
                     "synthesise it again for this network, or use --algorithm synthesized"};
  }
}

// Where the sizes of two files overlap, the later one serves.
const ChunkSchedule* Library::find_file(CollectiveKind kind, Bytes size, std::uint32_t root,
                                        std::span<const NpuId> npus) {
  if (!files_.empty()) asked_[{kind, size32(npus)}] = root;
  File* serving = nullptr;
  bool any_fits = false;
  for (File& file : files_) {
    const ExplicitCollective& collective = file.chunk_schedule.collective;
    if (collective.kind != kind || collective.steps->members != npus.size() ||
        collective.root != root) {
      continue;
    }
    any_fits = file.fits_a_group = true;
    if (file.smallest <= size && size <= file.largest) serving = &file;
  }
  if (serving != nullptr) {
    check_links(*serving, npus);
    return serving->trees ? &trees_for(*serving, npus) : &serving->chunk_schedule;
  }
  if (any_fits) {
    warnings_.add(
        WarningCode::simplified,
        fmt::format(
            "the {} keeps its built-in algorithm at sizes outside the minBytes and maxBytes of its "
            "schedule files, as it would in an MSCCL runtime",
            describe_call(kind, size32(npus), root)));
  }
  return nullptr;
}

const ChunkSchedule& Library::trees_for(File& file, std::span<const NpuId> npus) {
  if (file.trees->has_pinned_paths() && tree_play_ != TreePlay::on_any_paths) {
    warnings_.add(WarningCode::simplified,
                  fmt::format("{} names paths, which only the flow and analytical backends follow, "
                              "without ecmp or timed faults; here its chunks take the network's "
                              "routes, and no switch sums them",
                              file.chunk_schedule.name));
    return file.chunk_schedule;
  }
  if (tree_play_ == TreePlay::in_chunks) return file.chunk_schedule;
  const auto [entry, is_new] = file.streamed.try_emplace({npus.begin(), npus.end()});
  if (is_new) {
    entry->second =
        streamed(file.trees->on(chart(), npus), file.chunk_schedule.name, topology_, npus);
  }
  return entry->second;
}

const ChunkSchedule& Library::timetable(CollectiveKind kind, Bytes size, std::uint32_t root,
                                        std::span<const NpuId> npus) {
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
    entry->second = {made.collective, kTimetableName, made.solution.timetable.task.chunks_each};
  }
  return entry->second;
}

void Library::refuse_unused_files() const {
  const auto unused = std::ranges::find(files_, false, &File::fits_a_group);
  if (unused == files_.end()) return;
  const auto& [kind, root, steps] = unused->chunk_schedule.collective;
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

}  // namespace astra::collectives::synthesis
