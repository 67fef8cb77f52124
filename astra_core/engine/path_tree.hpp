#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"

namespace astra {

/// A task on a critical path. The task ends where the next step starts, on that step's rank.
struct PathStep {
  TaskId id;  ///< For a collective or a message, the call that the others waited for.
  Time start{};
  Time lateness{};  ///< For a collective or a region, how much earlier its first member came.
};

/// The critical paths that lead to the tasks in flight, each back to time 0. Paths share their
/// beginnings, and a step is forgotten once no path runs through it.
///
/// A path is the number of its last step, or `kNone` if it is empty. Paths are reference-counted:
/// `hold` takes a reference, and `release` gives one up.
class PathTree {
 public:
  /// If not `kept`, every path is empty.
  explicit PathTree(bool kept = false) : kept_{kept} {}

  /// Takes over the caller's reference to `before`, and gives a reference to the longer path.
  [[nodiscard]] std::uint32_t extend(std::uint32_t before, const PathStep& step) {
    if (!kept_) return kNone;
    release(std::exchange(orphan_, kNone));
    std::uint32_t path = size_;
    if (unused_.empty()) {
      if (size_++ % kBlockSteps == 0) blocks_.push_back(std::make_unique<Block>());
    } else {
      path = unused_.back();
      unused_.pop_back();
      orphan_ = at(path).before;
      if (orphan_ != kNone) __builtin_prefetch(&at(orphan_));
    }
    at(path) = {.step = step, .before = before, .holders = 1};
    return path;
  }
  std::uint32_t hold(std::uint32_t path) {
    if (path != kNone) ++at(path).holders;
    return path;
  }
  /// An unused step keeps its reference to the one before it until it is used again. Walking a
  /// long, old path here would miss the cache at each step, with nothing else to do meanwhile.
  void release(std::uint32_t path) {
    if (path != kNone && --at(path).holders == 0) unused_.push_back(path);
  }

  /// The path's steps, from the last back to the first.
  [[nodiscard]] std::vector<PathStep> steps(std::uint32_t path) const {
    std::vector<PathStep> steps;
    for (; path != kNone; path = at(path).before) steps.push_back(at(path).step);
    return steps;
  }
  /// The most steps that were held at once.
  [[nodiscard]] std::uint32_t peak() const { return size_; }

 private:
  struct Entry {
    PathStep step;
    std::uint32_t before;
    std::uint32_t holders;
  };
  /// Steps are kept in blocks, since one growing array would be copied, and held twice meanwhile.
  static constexpr std::uint32_t kBlockSteps = 1024;
  using Block = std::array<Entry, kBlockSteps>;

  [[nodiscard]] Entry& at(std::uint32_t path) const {
    return (*blocks_[path / kBlockSteps])[path % kBlockSteps];
  }

  std::vector<std::unique_ptr<Block>> blocks_;
  std::uint32_t size_ = 0;
  std::vector<std::uint32_t> unused_;
  std::uint32_t orphan_ = kNone;  ///< The step before the last reused one, yet to be released.
  bool kept_;
};

}  // namespace astra
