#pragma once

#include <cstdint>
#include <vector>

#include "backends/flow/finish_heap.hpp"
#include "backends/flow/max_min.hpp"

namespace astra::storage {

/// One direction of a device, which streams from many nodes share max-min fairly.
///
/// Every stream crosses the device, so each start and finish changes every rate, and a flow for
/// each stream would cost a pass over all of them. But nodes with equally many streams always have
/// equal rates. They form a class, which is one flow to the solver and has one clock: the bytes
/// that each of its streams has got. A stream ends at a reading of that clock, which stays put.
class Channel {
 public:
  /// Zero is no limit. One of the first two is set.
  struct Limits {
    Bandwidth total;
    Bandwidth node;
    Bandwidth stream;
  };

  Channel(Limits limits, std::uint32_t nodes);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// The rate of a stream that meets no other, under the limits that it was made with.
  [[nodiscard]] Bandwidth rate_alone() const { return rate_alone_; }

  // In these, `now` never goes back, and never passes `next_finish()`.
  void start(Time now, std::uint32_t node, Bytes size, std::uint32_t id);
  void set_total(Time now, Bandwidth total);
  /// Adds the streams that end at `now`, which is the answer of `next_finish()`.
  void finish(Time now, std::vector<std::uint32_t>& ids);
  [[nodiscard]] double bytes_moved(Time now) const;

  /// `Time::max()` if there is none. Asked after all the starts of an instant.
  [[nodiscard]] Time next_finish() {
    if (is_unsolved_) solve();
    return next_finish_;
  }

 private:
  struct Stream {
    double end;  ///< On its node's clock.
    std::uint32_t id;
  };
  struct Node {
    std::vector<Stream> streams;  ///< A heap, soonest first.
    double lead = 0;              ///< Of its own clock over its class's.
  };
  struct Finished {
    std::uint32_t node;
    std::uint32_t streams_before;
  };
  struct Class {
    double clock = 0;
    double rate = 0;
    double cap = 0;  ///< The rate if the total is no limit.
    std::uint32_t streams = 0;
    std::uint32_t flow = kNone;
    FinishHeap<double> nodes;  ///< By the end of their soonest stream.
  };

  [[nodiscard]] std::uint32_t class_of(std::size_t streams) const {
    return streams <= unhindered_ ? 0 : static_cast<std::uint32_t>(streams);
  }
  void run_clocks(Time now);
  void reclassify(std::uint32_t node, std::size_t streams_before);
  void share_out();
  void ask_solver();
  void solve();

  Limits limits_;
  Bandwidth rate_alone_;
  std::size_t unhindered_ = 0;  ///< A node with no more streams than this is not at its limit.
  std::vector<Node> nodes_;
  std::vector<Class> classes_;       ///< By streams a node; the first is of unhindered nodes.
  std::vector<std::uint32_t> busy_;  ///< The classes that have streams.
  std::vector<Finished> finished_;

  std::vector<Resource> resources_;  ///< The total, and one node for each busy class.
  MaxMinSolver solver_;

  Time now_{};
  Time next_finish_ = Time::max();
  std::uint32_t next_class_ = kNone;
  bool is_unsolved_ = false;
  double total_rate_ = 0;
  double bytes_moved_ = 0;
};

}  // namespace astra::storage
