#include "validation/collectives/profile_curves.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "astra_core/error.hpp"
#include "astra_core/parallel.hpp"
#include "workloads/kineto/reader.hpp"
#include "workloads/recording.hpp"

namespace astra::validation::curves {
namespace {

/// A fit simulates each point hundreds of times, and learns no more from more of them.
constexpr std::size_t kMostProfileSizes = 32;

/// With every rank recorded, each time is a transfer's, and the median passes over mishaps.
/// Otherwise each may include a wait for a missing rank, so the least is nearest the truth.
std::vector<Sample> typical_times(const std::map<Bytes, std::vector<Time>>& by_size,
                                  bool is_whole) {
  std::vector<Sample> all;
  all.reserve(by_size.size());
  for (auto [size, times] : by_size) {
    std::ranges::sort(times);
    all.push_back(
        {.size = size, .measured = to_seconds(times[is_whole ? (times.size() - 1) / 2 : 0])});
  }
  if (all.size() <= kMostProfileSizes) return all;
  std::vector<Sample> some;
  some.reserve(kMostProfileSizes);
  for (std::size_t index = 0; index < kMostProfileSizes; ++index) {
    some.push_back(all[index * (all.size() - 1) / (kMostProfileSizes - 1)]);
  }
  return some;
}

}  // namespace

ProfileCurves read_profile_curves(const std::vector<std::string>& paths, const std::string& name,
                                  Warnings& warnings) {
  const workloads::Workload workload =
      workloads::read_profile(paths, {name}, available_threads(), warnings);
  const workloads::Recording& recording = *workload.recording;
  // A kind of collective, a communicator's size, and the stride of its ranks.
  using Shape = std::tuple<CollectiveKind, std::size_t, Rank>;
  std::map<Shape, std::pair<std::uint32_t, std::map<Bytes, std::vector<Time>>>> shapes;
  for (const auto& [rank, index, group] : workloads::measured_collectives(workload)) {
    const workloads::Operation& op = workload.programs[workload.ranks[rank].program]->ops[index];
    // An uneven all-to-all has no one size, and a curve has no place for its others.
    if (op.size == Bytes{} || op.duration == Time{} || op.splits != kNone) continue;
    const std::vector<Rank>& ranks = workload.groups[group].ranks;
    auto& [first, times] = shapes[{op.collective, ranks.size(), ranks[1] - ranks[0]}];
    if (times.empty()) first = group;
    times[op.size].push_back(op.duration);
  }
  if (shapes.empty()) {
    throw InputError{{name},
                     "the profile has no collective with a known size and communicator",
                     "profile a job of several ranks with PyTorch 2.3 or later, with CPU and CUDA "
                     "activity"};
  }
  const bool is_whole = recording.ranks.size() == recording.job_ranks;
  if (!is_whole) {
    warnings.add(
        WarningCode::suspect,
        "not every rank was recorded, so a time may include a wait for the others; the least of "
        "each size is fitted");
  }
  ProfileCurves profile{recording.device};
  for (const auto& [shape, times] : shapes) {
    profile.curves.push_back({.kind = std::get<CollectiveKind>(shape),
                              .ranks = workload.groups[times.first].ranks,
                              .samples = typical_times(times.second, is_whole)});
  }
  return profile;
}

}  // namespace astra::validation::curves
