#include "workloads/text/stream.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

namespace astra::workloads {

void StepStream::compute(std::string_view name, Time duration) {
  if (duration > Time{}) latest_ = {builder_.compute(name, duration, latest_)};
}

std::uint32_t StepStream::start(const Operation& op, std::string_view name, Urgency urgency,
                                Time delay) {
  const std::uint32_t transfer = builder_.add(op, name, latest_);
  transfers_.push_back({transfer, urgency});
  if (delay == Time{}) return transfer;
  return builder_.add({.kind = OpKind::wait, .duration = delay}, std::string{name} + " update",
                      {transfer});
}

void StepStream::wait_for(std::uint32_t op) {
  if (op == kNone) return;
  latest_.push_back(op);
  // Without compute in between the list only grows, and the edges would grow with its square.
  constexpr std::size_t kMostAwaited = 8;
  if (latest_.size() > kMostAwaited) {
    latest_ = {builder_.add({.kind = OpKind::wait}, "join", latest_)};
  }
}

Program StepStream::finish() {
  Program program = builder_.finish();
  if (in_program_order_) return program;

  std::vector<Transfer> queue = transfers_;
  std::ranges::sort(queue, {}, [](const Transfer& transfer) {
    const bool is_reversed = transfer.urgency == Urgency::last_in_first_out;
    return std::pair{transfer.urgency, is_reversed ? kNone - transfer.op : transfer.op};
  });
  const std::uint32_t count = size32(program.ops);
  std::vector<std::uint32_t> place(count);
  std::iota(place.begin(), place.end(), 0U);
  for (std::size_t turn = 0; turn < queue.size(); ++turn) {
    place[queue[turn].op] = transfers_[turn].op;
  }

  std::vector<Operation> ops(count);
  std::vector<Dependencies::Edge> edges;
  for (std::uint32_t op = 0; op < count; ++op) {
    ops[place[op]] = program.ops[op];
    for (const std::uint32_t next : program.dependencies.successors(op)) {
      edges.push_back({place[op], place[next]});
    }
  }
  return {std::move(ops), {count, edges}, std::move(program.names)};
}

}  // namespace astra::workloads
