#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "workloads/program_builder.hpp"
#include "workloads/transformer/step/op_sequence.hpp"
#include "workloads/transformer/step/stage_program.hpp"

namespace astra::workloads {

constexpr std::string_view kForwardPhase = "forward";
constexpr std::string_view kBackwardPhase = "backward";

/// Turns code that is issued in order into a graph, and fuses the compute between two communication
/// ops.
///
/// Every operation waits for the frontier: the last compute operation, and the communication ops
/// awaited since. So no communication op becomes ready before an earlier one, and every rank issues
/// them in the order of their indices, whatever its speed and its number of streams. That is what
/// rules out deadlock. A collective may also wait for earlier ones: it becomes ready just as they
/// free a stream.
class StepWriter {
 public:
  using Ops = ProgramBuilder::After;

  explicit StepWriter(const Plan& plan) : plan_{plan} {}

  /// Names the compute that follows.
  void begin(std::string_view phase) { phase_ = phase; }
  void compute(std::string_view name, Work work);
  /// Starts a communication op and adds it to `started`, if it has a partner and something to
  /// carry. It also waits for `after`, which compute does not.
  void start(const CommOp& comm_op, Ops& started, const Ops& after = {});
  /// Starts a communication op after the last of some `legs`, and makes it the last.
  void follow(const CommOp& comm_op, Ops& legs);
  void start_between_stages(std::string_view name, Role role, double bytes, Ops& started);
  /// Makes what follows wait for the operations in `started`, and empties that list.
  void finish(Ops& started);
  /// Starts a communication op, and waits for it.
  void communicate(const CommOp& comm_op);
  /// Waits for communication whose time is known, and that the network does not play.
  void wait_for_transfer(std::string_view name, ParallelAxis axis, Time time);
  void play(const OpSequence::Action& action);
  void play(const OpSequence& sequence);

  /// Writes what calling `write` with each number below `count` would, but with a loop wherever a
  /// short stretch of items recurs, or one of `long_period` or half of that. Items that `are_alike`
  /// must be written alike, and wait only for communication ops that they have started themselves.
  void in_loops(std::uint32_t count, std::uint32_t long_period, const auto& are_alike,
                const auto& write) {
    write_loops(0, count, long_period, are_alike, write);
  }

  [[nodiscard]] StageProgram close();

 private:
  /// This covers the patterns of kinds of layer, and of passes in a schedule without interleaving.
  static constexpr std::uint32_t kLongestShortPeriod = 8;

  void write_loops(std::uint32_t begin, std::uint32_t end, std::uint32_t long_period,
                   const auto& are_alike, const auto& write) {
    while (begin < end) {
      std::uint32_t period = 1;
      std::uint32_t times = 1;
      const auto consider = [&](std::uint32_t length) {
        if (length == 0 || length > (end - begin) / 3) return;
        std::uint32_t until = begin + length;
        while (until < end && are_alike(until - length, until)) ++until;
        const std::uint32_t count = (until - begin) / length;
        if (count < 3 || count * length <= times * period) return;
        period = length;
        times = count;
      };
      for (std::uint32_t length = 1; length <= kLongestShortPeriod; ++length) consider(length);
      consider(long_period / 2);
      consider(long_period);
      if (times == 1) {
        write(begin);
      } else {
        repeat(times, [&] { write_loops(begin, begin + period, 0, are_alike, write); });
      }
      begin += times * period;
    }
  }
  /// Writes what calling `body` so many `times` would, but with a loop. `times` is at least three.
  void repeat(std::uint32_t times, const std::function<void()>& body);
  void add_comm_op(const CommOp& comm_op, Role role, Ops& started, const Ops& after);
  /// `launch_wait` has the times that give a wait for launches, if the part is one.
  void add_part(std::string_view name, bool on_host, double seconds, const Work& launch_wait = {});
  void flush();
  void move_frontier(std::uint32_t op);

  const Plan& plan_;
  ProgramBuilder builder_;
  Ops frontier_;
  std::uint32_t frontier_set_at_ =
      0;  ///< The first operation that was added since it last changed.
  Ops started_;
  Work pending_;
  std::vector<Fusion::Part> parts_;  ///< The parts of the pending work.
  std::string_view phase_;
  /// The numbers of names, by a phase and a name. Both are literals, whose addresses are much
  /// quicker to compare than their text.
  std::map<std::pair<std::uintptr_t, std::uintptr_t>, std::uint32_t> operations_;
};

}  // namespace astra::workloads
