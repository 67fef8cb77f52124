#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "workloads/program_builder.hpp"
#include "workloads/transformer/step/stage_program.hpp"

namespace astra {

/// Turns code that is issued in order into a graph, and fuses compute between two exchanges.
///
/// Every node waits for the frontier: the last compute node, and the exchanges awaited since. So
/// no exchange becomes ready before an earlier one, and every rank issues them in the order of
/// their indices, whatever its speed and its number of streams. That is what rules out deadlock.
class StepWriter {
 public:
  using Nodes = ProgramBuilder::After;

  explicit StepWriter(const Plan& plan) : plan_{plan} {}

  /// Names the compute that follows.
  void begin(std::string_view phase) { phase_ = phase; }
  void compute(std::string_view name, Work work);
  /// Adds its node to `started`, if it has a partner and something to carry.
  void start(const Exchange& exchange, Nodes& started);
  /// What follows waits for the nodes, which are taken from the list.
  void finish(Nodes& started);
  void exchange(const Exchange& exchange);
  void play(const Script& script);
  /// As if `body` were called `times` times, at least once, but with a loop. It must write the same
  /// each time, and wait only for exchanges that it has started itself.
  void repeat(std::uint32_t times, const std::function<void()>& body);

  [[nodiscard]] StageProgram close();

 private:
  void add_part(std::string_view name, bool on_host, double seconds);
  void flush();
  void move_frontier(std::uint32_t node);

  const Plan& plan_;
  ProgramBuilder builder_;
  Nodes frontier_;
  std::uint32_t frontier_set_at_ = 0;  ///< The first node that was added since it last changed.
  Nodes started_;
  Work pending_;
  std::vector<Fusion::Part> parts_;  ///< Of the pending work.
  std::string_view phase_;
  /// By a phase and a name, which are literals: their addresses are much quicker to compare.
  std::map<std::pair<std::uintptr_t, std::uintptr_t>, std::uint32_t> operations_;
};

}  // namespace astra
