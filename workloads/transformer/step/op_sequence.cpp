#include "workloads/transformer/step/op_sequence.hpp"

#include <cmath>
#include <utility>

#include "workloads/host_wait.hpp"

namespace astra::workloads {

double staged_bytes(const CommOp& comm_op, const Plan& plan) {
  if (kind_of(comm_op.partner) != OpKind::collective) return comm_op.bytes;
  const double sent = comm_op.bytes * (1 - (1.0 / member_count(comm_op.partner, plan)));
  return comm_op.collective == CollectiveKind::all_reduce ? 2 * sent : sent;
}

Bytes whole_bytes(double bytes) {
  if (!(bytes < 0x1p62)) throw_size_overflow();
  return Bytes{static_cast<std::int64_t>(std::ceil(bytes))};
}

void OpSequence::compute(std::string_view name, Work work) {
  if (work.seconds > 0) actions_.push_back({Action::Kind::compute, name, work});
}

void OpSequence::communicate(CommOps comm_ops) {
  bool started = false;
  for (const CommOp& one : comm_ops) {
    started = start(one) || started;
    if (!one.with_next && std::exchange(started, false)) actions_.push_back({Action::Kind::finish});
  }
}

void OpSequence::beside(CommOps comm_ops, std::string_view name, Work work, bool overlap) {
  if (!overlap) {
    communicate(comm_ops);
    compute(name, work);
    return;
  }
  bool started = false;
  for (const CommOp& one : comm_ops) started = start(one) || started;
  compute(name, work);
  if (started) actions_.push_back({Action::Kind::finish});
}

void OpSequence::fed_by(CommOps comm_ops, std::string_view name, Work work, std::uint32_t pieces) {
  beside(comm_ops, name, work * (1 - (1.0 / pieces)), pieces > 1);
  compute(name, work * (1.0 / pieces));
}

void OpSequence::feeding(CommOps comm_ops, std::string_view name, Work work, std::uint32_t pieces) {
  compute(name, work * (1.0 / pieces));
  beside(comm_ops, name, work * (1 - (1.0 / pieces)), pieces > 1);
}

void OpSequence::append(const OpSequence& other) {
  actions_.insert(actions_.end(), other.actions_.begin(), other.actions_.end());
}

Work OpSequence::work() const {
  Work sum;
  for (const Action& action : actions_) sum = sum + action.work;
  return sum;
}

double OpSequence::scaled_seconds(double device, double host) const {
  double seconds = 0;
  for (const Action& action : actions_) {
    const Work& work = action.work;
    seconds += (work.seconds - work.host_wait) * device;
    seconds += work.launch_seconds > 0
                   ? wait_for_launches(work.paced_seconds * device, work.launch_seconds * host)
                   : work.host_wait * host;
  }
  return seconds;
}

bool OpSequence::start(const CommOp& comm_op) {
  if (comm_op.bytes == 0 || member_count(comm_op.partner, *plan_) == 1) return false;
  actions_.push_back({.kind = Action::Kind::start, .name = comm_op.name, .comm_op = comm_op});
  return true;
}

}  // namespace astra::workloads
