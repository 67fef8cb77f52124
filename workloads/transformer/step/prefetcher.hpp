#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "workloads/transformer/step/step_writer.hpp"

namespace astra::workloads {

/// The buckets that a slot works on at one time: one of either pass, or of both.
struct BucketPair {
  const Bucket* forward = nullptr;
  const Bucket* backward = nullptr;

  /// Whether the two are written alike.
  friend bool operator==(const BucketPair& one, const BucketPair& other) {
    const auto alike = [](const Bucket* first, const Bucket* second) {
      return first == second ||
             (first != nullptr && second != nullptr && first->blocks == second->blocks &&
              first->offloads == second->offloads);
    };
    return alike(one.forward, other.forward) && alike(one.backward, other.backward);
  }
};

/// Fetches what each use of some buckets needs, such as their weights, a number of uses ahead of
/// it. What it writes depends only on the number of a use, so a loop's body may be written for any
/// of its rounds.
class Prefetcher {
 public:
  using Start = std::function<void(const Bucket&, StepWriter::Ops&)>;

  Prefetcher(StepWriter& out, Start start) : out_{out}, start_{std::move(start)} {}

  void add(BucketPair use) { uses_.push_back(use); }
  [[nodiscard]] std::size_t size() const { return uses_.size(); }

  /// Starts the first `ahead` fetches. All the uses must have been added.
  void begin(std::size_t ahead) {
    ahead_ = std::min(ahead, uses_.size());
    for (std::size_t use = 0; use < ahead_; ++use) start(use);
  }
  /// Starts the fetch that is due at this use, and waits for the use's own.
  void before(std::size_t use) {
    start(use + ahead_);
    await(use);
  }
  /// Follows a use. With a lead of one, the wait for the next use comes here, within the round of a
  /// loop.
  void after(std::size_t use) {
    if (ahead_ == 1) await(use + 1);
  }

  /// Whether the same is fetched around two uses, and awaited there.
  [[nodiscard]] bool are_alike(std::size_t first, std::size_t second) const {
    return ahead_ <= 1 && at(first + ahead_) == at(second + ahead_);
  }

 private:
  [[nodiscard]] BucketPair at(std::size_t use) const {
    return use < uses_.size() ? uses_[use] : BucketPair{};
  }
  void start(std::size_t use) {
    for (const Bucket* bucket : {at(use).backward, at(use).forward}) {
      if (bucket != nullptr) start_(*bucket, started_[use]);
    }
  }
  void await(std::size_t use) {
    if (auto entry = started_.extract(use)) out_.finish(entry.mapped());
  }

  StepWriter& out_;
  Start start_;
  std::vector<BucketPair> uses_;
  std::size_t ahead_ = 0;
  std::map<std::size_t, StepWriter::Ops> started_;
};

}  // namespace astra::workloads
