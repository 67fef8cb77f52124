#pragma once

#include <array>
#include <cstdint>
#include <memory>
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
    std::uint32_t path = free_;
    if (path == kNone) {
      if (size_ % kBlockSteps == 0) blocks_.push_back(std::make_unique<Block>());
      path = size_++;
    } else {
      free_ = at(path).before;
    }
    at(path) = {step, before, 1};
    return path;
  }
  std::uint32_t hold(std::uint32_t path) {
    if (path != kNone) ++at(path).holders;
    return path;
  }
  void release(std::uint32_t path) {
    while (path != kNone && --at(path).holders == 0) {
      const std::uint32_t before = at(path).before;
      at(path).before = free_;
      free_ = path;
      path = before;
    }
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
  std::uint32_t free_ = kNone;
  bool kept_;
};

}  // namespace astra
