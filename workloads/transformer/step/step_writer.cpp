#include "workloads/transformer/step/step_writer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string>

namespace astra {
namespace {

/// Indexed by `Partner`.
constexpr auto kPartnerAxes = std::to_array({
    ParallelAxis::tensor,
    ParallelAxis::context,
    ParallelAxis::expert,
    ParallelAxis::expert,
    ParallelAxis::expert,
    ParallelAxis::data,
    ParallelAxis::data,
    ParallelAxis::pipeline,
    ParallelAxis::pipeline,
    ParallelAxis::pipeline,
    ParallelAxis::pipeline,
    ParallelAxis::pipeline,
    ParallelAxis::context,
    ParallelAxis::context,
});

}  // namespace

void StepWriter::compute(std::string_view name, Work work) {
  add_part(name, false, work.seconds - work.host_wait);
  add_part(name, true, work.host_wait);
  pending_ = pending_ + work;
}

void StepWriter::start(const Exchange& exchange, Nodes& started) {
  if (exchange.bytes == 0 || member_count(exchange.partner, plan_) == 1) return;
  flush();
  // The builder numbers roles here. Real groups and peers are bound rank by rank.
  const std::uint32_t role = index_of(exchange.partner);
  const NodeKind kind = kind_of(exchange.partner);
  const Node node{
      .kind = kind,
      .collective = exchange.collective,
      .axis = kPartnerAxes[role],
      .partner = kind == NodeKind::collective ? builder_.group(role) : builder_.peer({role}),
      .size = whole_bytes(exchange.bytes)};
  started.push_back(builder_.add(node, exchange.name, frontier_));
}

void StepWriter::finish(Nodes& started) {
  if (started.empty()) return;
  flush();
  if (started.back() >= frontier_set_at_) frontier_.clear();  // It already waits for all that.
  frontier_.insert(frontier_.end(), started.begin(), started.end());
  frontier_set_at_ = builder_.size();
  started.clear();
}

void StepWriter::exchange(const Exchange& exchange) {
  start(exchange, started_);
  finish(started_);
}

void StepWriter::play(const Script& script) {
  using Kind = Script::Action::Kind;
  for (const Script::Action& action : script.actions()) {
    if (action.kind == Kind::compute) compute(action.name, action.work);
    if (action.kind == Kind::start) start(action.exchange, started_);
    if (action.kind == Kind::finish) finish(started_);
  }
}

// The first round is written out, since its first compute is fused with what came before. It leaves
// the same compute pending as every later round does.
void StepWriter::repeat(std::uint32_t times, const std::function<void()>& body) {
  const std::uint32_t nodes_before = builder_.size();
  const std::vector<Fusion::Part> parts_before = times > 1 ? parts_ : std::vector<Fusion::Part>{};
  const Work work_before = pending_;
  body();
  if (--times == 0) return;
  if (builder_.size() == nodes_before) {
    // A body without exchanges only lengthens the pending compute.
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      Time& time = parts_[index].time;
      const Time before = index < parts_before.size() ? parts_before[index].time : Time{};
      time = checked_sum(time, checked_product(time - before, times));
    }
    pending_ = pending_ + ((pending_ + (work_before * -1)) * times);
    return;
  }
  if (times == 1) {
    body();
    return;
  }
  const std::uint32_t first = builder_.size();
  // A loop has one entry. Pending compute is that, as it goes ahead of all else.
  if (parts_.empty()) move_frontier(builder_.add({.kind = NodeKind::wait}, "loop", frontier_));
  body();
  move_frontier(builder_.close_loop(first, times, frontier_));
}

StageProgram StepWriter::close() {
  flush();
  StageProgram result{builder_.finish()};
  for (const std::uint32_t role : builder_.binding().groups) {
    result.groups.push_back(static_cast<Partner>(role));
  }
  for (const Peer& role : builder_.binding().peers) {
    result.peers.push_back(static_cast<Partner>(role.rank));
  }
  return result;
}

void StepWriter::add_part(std::string_view name, bool on_host, double seconds) {
  if (seconds <= 0) return;
  const auto [entry, is_new] = operations_.try_emplace(
      {std::bit_cast<std::uintptr_t>(phase_.data()), std::bit_cast<std::uintptr_t>(name.data())});
  if (is_new) entry->second = builder_.name(std::string{phase_}.append(" ").append(name));
  auto part = std::ranges::find_if(parts_, [&, number = entry->second](const auto& known) {
    return known.name == number && known.on_host == on_host;
  });
  if (part == parts_.end()) part = parts_.insert(part, {entry->second, on_host});
  part->time = checked_sum(part->time, from_seconds(seconds));
}

void StepWriter::flush() {
  if (parts_.empty()) return;
  const Node node{.flops = pending_.flops, .size = whole_bytes(pending_.bytes)};
  move_frontier(builder_.fused(node, parts_, frontier_));
  pending_ = {};
  parts_.clear();
}

void StepWriter::move_frontier(std::uint32_t node) {
  frontier_ = {node};
  frontier_set_at_ = builder_.size();
}

}  // namespace astra
