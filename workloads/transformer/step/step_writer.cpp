#include "workloads/transformer/step/step_writer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <utility>

namespace astra::workloads {
namespace {

/// Waits for launches add up, at any speeds, only if their kernels and launches are in one ratio.
bool has_ratio_of(const Fusion::Part& part, const Work& launch_wait) {
  constexpr double kRounding = 1e-5;
  const double known = to_seconds(part.launches) * launch_wait.paced_seconds;
  const double added = to_seconds(part.kernels) * launch_wait.launch_seconds;
  return (part.launches > Time{}) == (launch_wait.launch_seconds > 0) &&
         std::abs(known - added) <= kRounding * known;
}

}  // namespace

void StepWriter::compute(std::string_view name, Work work) {
  add_part(name, false, work.seconds - work.host_wait);
  add_part(name, true, work.host_wait, work);
  pending_ = pending_ + work;
}

void StepWriter::start(const CommOp& comm_op, Ops& started, const Ops& after) {
  add_comm_op(comm_op, comm_op.partner, started, after);
}

void StepWriter::follow(const CommOp& comm_op, Ops& legs) {
  Ops started;
  start(comm_op, started, legs);
  if (!started.empty()) legs = std::move(started);
}

void StepWriter::start_between_stages(std::string_view name, Role role, double bytes,
                                      Ops& started) {
  add_comm_op({name, role.partner, bytes}, role, started, {});
}

void StepWriter::add_comm_op(const CommOp& comm_op, Role role, Ops& started, const Ops& after) {
  if (comm_op.bytes == 0 || member_count(role.partner, plan_) == 1) return;
  flush();
  const PartnerTraits& traits = traits_of(role.partner);
  Operation op{.kind = traits.kind,
               .collective = comm_op.collective,
               .axis = traits.axis,
               .size = whole_bytes(comm_op.bytes)};
  // The builder numbers roles here. Real groups and peers are bound rank by rank.
  if (traits.kind == OpKind::copy) {
    op.path = role.partner == Partner::to_host ? CopyPath::to_host : CopyPath::from_host;
  } else if (traits.kind == OpKind::collective) {
    op.partner = builder_.group(index_of(role.partner));
  } else {
    op.partner = builder_.peer({index_of(role.partner), role.ahead});
  }
  if (comm_op.splits) op.splits = builder_.splits(comm_op.splits);
  started.push_back(builder_.add(op, comm_op.name, frontier_));
  for (const std::uint32_t before : after) builder_.order(before, started.back());
}

void StepWriter::finish(Ops& started) {
  if (started.empty()) return;
  flush();
  // The new operations already wait for the old frontier.
  if (started.back() >= frontier_set_at_) frontier_.clear();
  frontier_.insert(frontier_.end(), started.begin(), started.end());
  frontier_set_at_ = builder_.size();
  started.clear();
}

void StepWriter::communicate(const CommOp& comm_op) {
  start(comm_op, started_);
  finish(started_);
}

void StepWriter::wait_for_transfer(std::string_view name, ParallelAxis axis, Time time) {
  flush();
  move_frontier(
      builder_.add({.kind = OpKind::transfer, .axis = axis, .duration = time}, name, frontier_));
}

void StepWriter::play(const OpSequence::Action& action) {
  using Kind = OpSequence::Action::Kind;
  if (action.kind == Kind::compute) compute(action.name, action.work);
  if (action.kind == Kind::start) start(action.comm_op, started_);
  if (action.kind == Kind::finish) finish(started_);
}

void StepWriter::play(const OpSequence& sequence) {
  for (const OpSequence::Action& action : sequence.actions()) play(action);
}

// The first round is written out, since its first compute is fused with what came before. It leaves
// the same compute pending as every later round does.
void StepWriter::repeat(std::uint32_t times, const std::function<void()>& body) {
  const std::uint32_t ops_before = builder_.size();
  const std::vector<Fusion::Part> parts_before = parts_;
  const Work work_before = pending_;
  body();
  --times;
  if (builder_.size() == ops_before) {
    // A body without communication only lengthens the pending compute.
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      const Fusion::Part before =
          index < parts_before.size() ? parts_before[index] : Fusion::Part{};
      for (const auto member :
           {&Fusion::Part::time, &Fusion::Part::kernels, &Fusion::Part::launches}) {
        Time& time = parts_[index].*member;
        time = checked_sum(time, checked_product(time - before.*member, times));
      }
    }
    pending_ = pending_ + ((pending_ + (work_before * -1)) * times);
    return;
  }
  const std::uint32_t first = builder_.size();
  // A loop has one entry. Pending compute is that, as it goes ahead of all else.
  if (parts_.empty()) move_frontier(builder_.add({.kind = OpKind::wait}, "loop", frontier_));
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
    result.peers.emplace_back(static_cast<Partner>(role.rank),
                              static_cast<std::uint32_t>(role.tag));
  }
  return result;
}

void StepWriter::add_part(std::string_view name, bool on_host, double seconds,
                          const Work& launch_wait) {
  if (seconds <= 0) return;
  const auto [entry, is_new] = operations_.try_emplace(
      {std::bit_cast<std::uintptr_t>(phase_.data()), std::bit_cast<std::uintptr_t>(name.data())});
  if (is_new) entry->second = builder_.name(std::string{phase_}.append(" ").append(name));
  auto part = std::ranges::find_if(parts_, [&, number = entry->second](const auto& known) {
    return known.name == number && known.on_host == on_host && has_ratio_of(known, launch_wait);
  });
  if (part == parts_.end()) part = parts_.insert(part, {entry->second, on_host});
  part->time = checked_sum(part->time, from_seconds(seconds));
  if (launch_wait.launch_seconds == 0) return;
  part->kernels = checked_sum(part->kernels, from_seconds(launch_wait.paced_seconds));
  part->launches = checked_sum(part->launches, from_seconds(launch_wait.launch_seconds));
}

void StepWriter::flush() {
  if (parts_.empty()) return;
  const Operation op{.flops = pending_.flops, .size = whole_bytes(pending_.bytes)};
  move_frontier(builder_.fused(op, parts_, frontier_));
  pending_ = {};
  parts_.clear();
}

void StepWriter::move_frontier(std::uint32_t op) {
  frontier_ = {op};
  frontier_set_at_ = builder_.size();
}

}  // namespace astra::workloads
