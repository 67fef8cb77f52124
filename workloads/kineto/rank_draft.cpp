#include "workloads/kineto/rank_draft.hpp"

#include <algorithm>

#include "workloads/kineto/host_points.hpp"
#include "workloads/program_builder.hpp"

namespace astra::workloads::kineto {
namespace {

/// A launch or a hand-over between streams takes less than this. A longer gap has a cause that is
/// not known.
constexpr Nanos kUsualGap = 50'000;

/// Adds the host's points and the device's ops to a program, in order of time. Edges only lead to
/// the operation that is being added, so there is no cycle.
class DraftWriter {
 public:
  DraftWriter(const Timeline& timeline, const ProfileFile& file)
      : timeline_{timeline},
        events_{timeline.events},
        names_{file.names},
        waits_{find_device_waits(timeline)},
        points_{find_host_points(timeline, waits_)},
        calls_{find_comm_calls(timeline, file)},
        origin_{builder_.add({.kind = OpKind::wait}, "before the recording"), timeline.span.start},
        threads_(events_.threads, origin_),
        launches_(events_.calls.size()),
        last_in_group_(calls_.groups.size()),
        step_points_(events_.steps.empty() ? 0 : events_.steps.size() + 1),
        operators_(events_.threads) {
    for (const HostSpan& span : events_.operators) operators_[span.thread].push_back(&span);
    for (const ApiCall& call : events_.calls) {
      if (call.kind == CallKind::graph_launch) graph_launches_.push_back(call.start);
    }
  }

  void write(RankDraft& draft) {
    for (const HostPoint& point : points_) {
      // An op whose clock runs ahead of the host's goes after its launch all the same.
      while (ops_.size() < events_.ops.size() && is_due(size32(ops_), point)) add_op(size32(ops_));
      add_point(point);
    }
    while (ops_.size() < events_.ops.size()) add_op(size32(ops_));
    for (const HostSpan& step : events_.steps) draft.steps.push_back(names_[step.name]);
    for (std::size_t mark = 0; mark < step_points_.size(); ++mark) {
      draft.marks.push_back(add_mark(mark == 0 ? "first step" : draft.steps[mark - 1], mark));
    }
    for (auto& [op, calls] : calls_.by_op)
      std::ranges::move(calls, std::back_inserter(draft.calls));
    draft.groups = std::move(calls_.groups);
    draft.unexplained = unexplained_;
    draft.untraced = untraced_;
    draft.program = builder_.finish();
  }

 private:
  /// An operation of the program, and when it ended in the recording.
  struct Done {
    std::uint32_t program_op = kNone;
    Nanos time = INT64_MIN;
  };

  [[nodiscard]] bool is_due(std::uint32_t op, const HostPoint& point) const {
    const std::uint32_t call = timeline_.links[op].call;
    if (call != kNone && launches_[call].program_op == kNone) return false;
    return events_.ops[op].start <= point.time + (point.awaited != nullptr ? kClockSlack : 0);
  }

  void follow(Done cause) {
    if (cause.program_op != kNone) causes_.push_back(cause);
  }
  [[nodiscard]] Done& latest_cause() { return *std::ranges::max_element(causes_, {}, &Done::time); }

  /// Adds an operation that waits for `causes_`, and empties that list.
  std::uint32_t add_program_op(const Operation& program_op, std::string_view name) {
    const std::uint32_t index = builder_.add(program_op, name);
    for (const Done& cause : causes_) builder_.order(cause.program_op, index);
    causes_.clear();
    return index;
  }

  [[nodiscard]] std::string_view operator_at(const HostPoint& point) const {
    const std::vector<const HostSpan*>& spans = operators_[point.thread];
    const auto next = std::ranges::lower_bound(spans, point.time, {}, &HostSpan::start);
    if (next == spans.begin() || next[-1]->end < point.time) return "host, between operators";
    return names_[next[-1]->name];
  }

  void add_point(const HostPoint& point) {
    follow(threads_[point.thread]);
    for (const std::uint32_t waker : point.wakers) follow(reached_[waker]);
    if (point.awaited != nullptr) {
      for (const std::uint32_t op : *point.awaited) follow(op < ops_.size() ? ops_[op] : Done{});
    }
    const Nanos length = std::max<Nanos>(point.time - latest_cause().time, 0);
    Done done{causes_[0].program_op, point.time};
    if (length > 0) {
      done.program_op =
          add_program_op({.kind = OpKind::host, .concurrent = true, .duration = to_time(length)},
                         operator_at(point));
    } else if (causes_.size() > 1) {
      done.program_op = add_program_op({.kind = OpKind::wait}, "join");
    }
    causes_.clear();
    threads_[point.thread] = reached_.emplace_back(done);
    if (point.launch != kNone) launches_[point.launch] = done;
    if (point.mark != kNone) step_points_[point.mark] = done;
  }

  void add_op(std::uint32_t index) {
    const DeviceOp& op = events_.ops[index];
    const Timeline::Link& link = timeline_.links[index];
    const Done launch = link.call == kNone ? origin_ : launches_[link.call];
    follow(launch);
    if (link.previous != kNone) follow(ops_[link.previous]);
    for (const std::uint32_t before : waits_.of_op[index]) follow(ops_[before]);
    if (op.kind == ActivityKind::nccl) {
      // NCCL runs a communicator's collectives in turn, whichever streams they are on.
      const CommCall& call = calls_.by_op[index].front();
      const Done before = last_in_group_[call.group];
      if (call.operation.verb != Verb::send && call.operation.verb != Verb::receive) follow(before);
    }
    add_gap(index, launch);
    const std::uint32_t program_op = op.kind == ActivityKind::compute
                                         ? add_compute(op, names_[op.name])
                                     : op.kind == ActivityKind::nccl ? add_nccl(index)
                                                                     : add_other(op);
    ops_.push_back({program_op, op.end});
  }

  /// Whether a graph was launched with the op, or since the one before it on its stream. Profilers
  /// lose kernels of graphs, so a gap there is most likely work.
  [[nodiscard]] bool follows_graph(std::uint32_t index) const {
    const Timeline::Link& link = timeline_.links[index];
    if (link.previous == kNone || events_.ops[index].kind == ActivityKind::nccl) return false;
    const auto graph =
        std::ranges::lower_bound(graph_launches_, timeline_.links[link.previous].queued);
    return graph != graph_launches_.end() && *graph <= link.queued &&
           events_.ops[link.previous].end > link.released;
  }

  /// The delay after an op's last cause belongs to that cause: where another comes later in a
  /// what-if, the delay is hidden.
  void add_gap(std::uint32_t index, Done launch) {
    const DeviceOp& op = events_.ops[index];
    Done& cause = latest_cause();
    const Nanos gap = op.start - cause.time;
    if (gap <= 0) return;
    if (gap > kUsualGap && follows_graph(index)) {
      // The gap is work of the stream, so it comes after all the causes.
      untraced_ += gap;
      follow({add_compute({cause.time, op.start}, "untraced kernels of a graph"), op.start});
      return;
    }
    const bool is_launch =
        cause.program_op == launch.program_op && launch.program_op != origin_.program_op;
    if (gap > kUsualGap && cause.program_op != origin_.program_op) unexplained_ += gap;
    const Operation program_op{.kind = is_launch ? OpKind::host : OpKind::wait,
                               .concurrent = is_launch,
                               .duration = to_time(gap)};
    cause.program_op = builder_.add(program_op, is_launch ? "launch latency" : "gap on the device",
                                    {cause.program_op});
  }

  /// Kernels of different streams share the device. The time in which one ran beside an earlier
  /// one does not hold the device again, so a rank's compute is the time that its device was busy.
  std::uint32_t add_compute(Interval op, std::string_view name) {
    const Nanos alone_from = std::clamp(busy_until_, op.start, op.end);
    busy_until_ = std::max(busy_until_, op.end);
    if (alone_from > op.start) {
      const std::uint32_t beside =
          add_program_op({.concurrent = true, .duration = to_time(alone_from - op.start)}, name);
      if (alone_from == op.end) return beside;
      follow({beside});
    }
    // Older profiles count whole microseconds, and an operation of no duration would be taken as
    // untimed.
    return add_program_op({.duration = to_time(std::max<Nanos>(op.end - alone_from, 1))}, name);
  }

  std::uint32_t add_other(const DeviceOp& op) {
    const bool communicates = op.kind == ActivityKind::other_communication;
    return add_program_op({.kind = communicates ? OpKind::transfer : OpKind::wait,
                           .duration = to_time(op.end - op.start)},
                          names_[op.name]);
  }

  std::uint32_t add_nccl(std::uint32_t index) {
    const DeviceOp& op = events_.ops[index];
    std::vector<CommCall>& calls = calls_.by_op[index];
    const Operation transfer{.kind = OpKind::transfer, .duration = to_time(op.end - op.start)};
    if (const CommFunction operation = calls[0].operation;
        operation.verb == Verb::collective || operation.verb == Verb::unknown) {
      calls[0].program_op = add_program_op(
          transfer, operation.verb == Verb::unknown ? std::string_view{names_[op.name]}
                                                    : name_of(operation.kind, kCollectiveKinds));
      last_in_group_[calls[0].group] = {calls[0].program_op, op.end};
      return calls[0].program_op;
    }
    const std::uint32_t entry = add_program_op({.kind = OpKind::wait}, "join");
    for (CommCall& call : calls) {
      const std::uint32_t rendezvous = builder_.add({.kind = OpKind::wait}, "rendezvous", {entry});
      call.program_op = builder_.add(
          transfer, call.operation.verb == Verb::send ? "send" : "receive", {rendezvous});
      follow({call.program_op});
    }
    return add_program_op({.kind = OpKind::wait}, "join");
  }

  /// Work belongs to the step that launched it, however far the device lags.
  RankDraft::Mark add_mark(std::string_view name, std::size_t mark) {
    const Done host = step_points_[mark];
    follow(host);
    for (std::uint32_t stream = 0; stream < events_.streams.size(); ++stream) {
      const std::uint32_t last = timeline_.last_queued(stream, host.time);
      if (last != kNone) follow(ops_[last]);
    }
    const Nanos time = latest_cause().time;
    return {time, add_program_op({.kind = OpKind::wait}, name)};
  }

  const Timeline& timeline_;
  const RankEvents& events_;
  const std::vector<std::string>& names_;
  DeviceWaits waits_;
  std::vector<HostPoint> points_;
  RankCalls calls_;
  ProgramBuilder builder_;
  Done origin_;
  std::vector<Done> threads_;   ///< The last point of each thread.
  std::vector<Done> launches_;  ///< By call.
  std::vector<Done> last_in_group_;
  std::vector<Done> step_points_;                        ///< By mark.
  std::vector<std::vector<const HostSpan*>> operators_;  ///< By thread.
  std::vector<Done> reached_;                            ///< By point.
  std::vector<Done> ops_;
  std::vector<Done> causes_;  ///< What the next operation is to wait for.
  Nanos busy_until_ = INT64_MIN;
  std::vector<Nanos> graph_launches_;
  Nanos unexplained_ = 0;
  Nanos untraced_ = 0;
};

void move_to_wall_clock(RankDraft& draft, Nanos base) {
  const auto move = [&](Interval& time) { time = {time.start + base, time.end + base}; };
  move(draft.span);
  std::ranges::for_each(draft.calls, move);
  for (RankDraft::Mark& mark : draft.marks) mark.time += base;
}

}  // namespace

RankDraft draft_rank(RankEvents events, const ProfileFile& file) {
  RankDraft draft{.rank = events.rank,
                  .path = file.path,
                  .process = events.process,
                  .job_ranks = file.job_ranks,
                  .device = file.device};
  const Timeline timeline = make_timeline(std::move(events), file.path);
  DraftWriter{timeline, file}.write(draft);
  draft.span = timeline.span;
  const std::vector<DeviceOp>& ops = timeline.events.ops;
  draft.foreign_kernels =
      std::ranges::count(ops, ActivityKind::other_communication, &DeviceOp::kind);
  const auto device_of = [&](const DeviceOp& op) {
    return timeline.events.streams[op.stream].first;
  };
  draft.has_several_devices = std::ranges::any_of(
      ops, [&](const DeviceOp& op) { return device_of(op) != device_of(ops.front()); });
  // Some versions give a base though their times count from 1970.
  if (std::abs(draft.span.start) < file.base / 2) move_to_wall_clock(draft, file.base);
  return draft;
}

}  // namespace astra::workloads::kineto
