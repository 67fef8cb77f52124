#include "workloads/kineto/device_waits.hpp"

#include <algorithm>
#include <deque>
#include <utility>

namespace astra::workloads::kineto {
namespace {

/// An op starts within this time of the last thing that it waited for, and so does a thread wake.
constexpr Nanos kReaction = 30'000;
/// An op that starts this much later than all its known causes has one more cause.
constexpr Nanos kLate = 15'000;
/// With this many ops outstanding, a slow call is waiting for room in the driver's queue.
constexpr std::size_t kLongQueue = 256;

/// Goes through a rank's calls in order, as the driver did.
class WaitFinder {
 public:
  explicit WaitFinder(const Timeline& timeline)
      : timeline_{timeline},
        events_{timeline.events},
        waits_{std::vector<OpList>(events_.ops.size())},
        threads_(events_.threads),
        stream_waits_(events_.streams.size()),
        unawaited_(events_.streams.size()) {}

  DeviceWaits find() {
    mark_nccl_spans();
    for (std::uint32_t call = 0; call < events_.calls.size(); ++call) {
      const std::uint32_t op = timeline_.first_op[call];
      if (events_.calls[call].kind == CallKind::stream_wait) on_stream_wait(call);
      if (op != kNone) on_launch(events_.calls[call], op);
      if (OpList awaited = blockers_of(call); !awaited.empty()) {
        waits_.of_call.emplace(call, std::move(awaited));
      }
    }
    for (std::uint32_t op = 0; op < events_.ops.size(); ++op) explain_late_start(op);
    return std::move(waits_);
  }

 private:
  struct ThreadState {
    std::uint32_t last_work = kNone;  ///< The op of its last launch, other than NCCL's.
    /// The waits since then that name neither a stream nor an event.
    std::uint32_t unnamed_waits = 0;
    /// There was a wait that names both, since its last launch of any sort.
    bool has_named_wait = false;
    std::deque<Interval> in_nccl;  ///< Spans still to come in which it launches a collective.
  };
  /// A recorded wait of a stream, which holds up all that is launched there later.
  struct StreamWait {
    Nanos time = 0;
    OpList awaited;
  };

  [[nodiscard]] const DeviceOp& op_at(std::uint32_t op) const { return events_.ops[op]; }
  [[nodiscard]] bool had_ended(std::uint32_t op, Nanos time) const {
    return op != kNone && op_at(op).end <= time + kClockSlack;
  }
  [[nodiscard]] const SyncRecord* record_of(const ApiCall& call) const {
    const auto found = events_.syncs.find(call.correlation);
    return found == events_.syncs.end() ? nullptr : &found->second;
  }

  /// Makes one op wait for another, if the recorded times allow that, and returns whether they do.
  bool order(std::uint32_t before, std::uint32_t after) {
    if (before >= after || !had_ended(before, op_at(after).start)) return false;
    if (op_at(before).stream != op_at(after).stream) waits_.of_op[after].push_back(before);
    if (op_at(after).kind != ActivityKind::nccl) note_awaited(before);
    return true;
  }

  void note_awaited(std::uint32_t op) {
    std::deque<std::uint32_t>& pending = unawaited_[op_at(op).stream];
    while (!pending.empty() && pending.front() <= op) pending.pop_front();
  }

  /// Notes the spans in which a thread launches a collective. Waits within them are the
  /// collective's own, and say nothing of who needs its result.
  void mark_nccl_spans() {
    std::vector<std::vector<Nanos>> launches(events_.threads);
    for (std::uint32_t call = 0; call < events_.calls.size(); ++call) {
      const std::uint32_t op = timeline_.first_op[call];
      if (op == kNone || op_at(op).kind != ActivityKind::nccl) continue;
      launches[events_.calls[call].thread].push_back(events_.calls[call].start);
    }
    for (const CommSpan& span : events_.comm_spans) {
      const auto next = std::ranges::lower_bound(launches[span.thread], span.start);
      if (next != launches[span.thread].end() && *next <= span.end) {
        threads_[span.thread].in_nccl.push_back(span);
      }
    }
  }

  /// What an event that was recorded on the stream at `time` stands for: the stream's last op, and
  /// all that the stream has been told to wait for since.
  [[nodiscard]] OpList frontier(std::uint32_t stream, Nanos time) const {
    const std::uint32_t last = timeline_.last_queued(stream, time);
    const std::vector<StreamWait>& waits = stream_waits_[stream];
    const auto next = std::ranges::lower_bound(waits, time, {}, &StreamWait::time);
    const bool has_waited =
        next != waits.begin() && (last == kNone || next[-1].time > timeline_.links[last].queued);
    if (has_waited) return next[-1].awaited;
    return last == kNone ? OpList{} : OpList{last};
  }

  [[nodiscard]] OpList event_frontier(const SyncRecord& record, const ApiCall& call) const {
    const auto found = timeline_.call_numbers.find(record.event_record);
    return frontier(record.awaited_stream, found == timeline_.call_numbers.end()
                                               ? call.start
                                               : events_.calls[found->second].start);
  }

  void on_stream_wait(std::uint32_t index) {
    const ApiCall& call = events_.calls[index];
    ThreadState& thread = threads_[call.thread];
    const SyncRecord* const record = record_of(call);
    if (record == nullptr || record->stream == kNone || record->awaited_stream == kNone) {
      while (!thread.in_nccl.empty() && thread.in_nccl.front().end < call.start) {
        thread.in_nccl.pop_front();
      }
      if (thread.in_nccl.empty() || thread.in_nccl.front().start > call.start) {
        ++thread.unnamed_waits;
      }
      return;
    }
    thread.has_named_wait = true;
    OpList all = frontier(record->stream, call.start + 1);
    const std::vector<std::uint32_t>& ops = timeline_.by_stream[record->stream];
    const auto next = std::ranges::lower_bound(
        ops, call.start, {}, [&](std::uint32_t op) { return timeline_.links[op].queued; });
    for (const std::uint32_t awaited : event_frontier(*record, call)) {
      if (next != ops.end()) order(awaited, *next);
      const auto same = std::ranges::find(all, op_at(awaited).stream,
                                          [&](std::uint32_t op) { return op_at(op).stream; });
      if (same == all.end()) {
        all.push_back(awaited);
      } else {
        *same = std::max(*same, awaited);
      }
    }
    stream_waits_[record->stream].push_back({call.start, std::move(all)});
  }

  void on_launch(const ApiCall& call, std::uint32_t op) {
    ThreadState& thread = threads_[call.thread];
    const bool has_named_wait = std::exchange(thread.has_named_wait, false);
    if (op_at(op).kind == ActivityKind::nccl && !timeline_.links[op].in_graph) {
      // A collective takes its input from the stream that its thread was working on.
      if (!has_named_wait) order(thread.last_work, op);
      std::erase(nccl_streams_, op_at(op).stream);
      nccl_streams_.insert(nccl_streams_.begin(), op_at(op).stream);
      unawaited_[op_at(op).stream].push_back(op);
      return;
    }
    note_awaited(op);
    if (thread.unnamed_waits > 0) order(thread.last_work, op);
    for (; thread.unnamed_waits > 0; --thread.unnamed_waits) {
      // Results are mostly used in the order of their launch, and on the group that was used last.
      for (const std::uint32_t stream : nccl_streams_) {
        if (!unawaited_[stream].empty() && order(unawaited_[stream].front(), op)) break;
      }
    }
    thread.last_work = op;
  }

  /// What the call would wait for by its kind, whether or not that had ended when it returned.
  [[nodiscard]] OpList named_blockers(std::uint32_t index) const {
    const ApiCall& call = events_.calls[index];
    const SyncRecord* const record = record_of(call);
    OpList awaited;
    if (call.kind == CallKind::device_sync) {
      for (std::uint32_t stream = 0; stream < events_.streams.size(); ++stream) {
        awaited.push_back(timeline_.last_queued(stream, call.start));
      }
    } else if (call.kind == CallKind::stream_sync) {
      const std::uint32_t last = threads_[call.thread].last_work;
      if (record != nullptr && record->stream != kNone) return frontier(record->stream, call.start);
      if (last != kNone) return frontier(op_at(last).stream, call.start);
    } else if (call.kind == CallKind::event_sync) {
      if (record != nullptr && record->awaited_stream != kNone)
        return event_frontier(*record, call);
    } else if (const std::uint32_t op = timeline_.first_op[index]; op != kNone) {
      const ActivityKind kind = op_at(op).kind;
      if (kind == ActivityKind::pageable_copy ||
          (kind == ActivityKind::pinned_copy && call.kind == CallKind::blocking_copy)) {
        awaited.push_back(op);
      }
    }
    return awaited;
  }

  [[nodiscard]] bool has_long_queue(const ApiCall& call) const {
    const auto ended = std::ranges::upper_bound(timeline_.by_end, call.start, {},
                                                [&](std::uint32_t op) { return op_at(op).end; });
    std::size_t queued = 0;
    for (const std::vector<std::uint32_t>& ops : timeline_.by_stream) {
      queued += static_cast<std::size_t>(
          std::ranges::lower_bound(ops, call.start, {},
                                   [&](std::uint32_t op) { return timeline_.links[op].queued; }) -
          ops.begin());
    }
    return queued >= static_cast<std::size_t>(ended - timeline_.by_end.begin()) + kLongQueue;
  }

  OpList blockers_of(std::uint32_t index) {
    const ApiCall& call = events_.calls[index];
    OpList awaited;
    Nanos explained = call.start;
    for (const std::uint32_t op : named_blockers(index)) {
      if (!had_ended(op, call.end)) continue;
      awaited.push_back(op);
      explained = std::max(explained, op_at(op).end);
    }
    // A wait that is left over ended with whatever ended last.
    const bool can_block = call.kind >= CallKind::device_sync;
    const bool is_copy = timeline_.first_op[index] != kNone &&
                         op_at(timeline_.first_op[index]).kind == ActivityKind::pageable_copy;
    if (call.end - explained > kReaction && (can_block || is_copy || has_long_queue(call))) {
      const std::uint32_t last = timeline_.last_ended({explained + 1, call.end}, call.start);
      if (last != kNone) awaited.push_back(last);
    }
    for (const std::uint32_t op : awaited) note_awaited(op);
    return awaited;
  }

  /// An op that started late, just as one on another stream ended, was waiting for that. A graph
  /// has no calls to go by, so there a short delay is evidence enough.
  void explain_late_start(std::uint32_t op) {
    const Timeline::Link& link = timeline_.links[op];
    const Nanos start = op_at(op).start;
    Nanos ready = std::max(timeline_.span.start, link.released);
    if (link.previous != kNone) ready = std::max(ready, op_at(link.previous).end);
    for (const std::uint32_t before : waits_.of_op[op]) ready = std::max(ready, op_at(before).end);
    if (start - ready <= (link.in_graph ? kClockSlack : kLate)) return;
    const Nanos launched_before = link.call == kNone ? INT64_MAX : link.queued + 1;
    order(timeline_.last_ended({std::max(ready + 1, start - kReaction), start}, launched_before,
                               op_at(op).stream),
          op);
  }

  const Timeline& timeline_;
  const RankEvents& events_;
  DeviceWaits waits_;
  std::vector<ThreadState> threads_;
  std::vector<std::vector<StreamWait>> stream_waits_;  ///< By stream.
  /// By stream: the collectives that nothing is yet known to wait for, oldest first.
  std::vector<std::deque<std::uint32_t>> unawaited_;
  /// The streams that NCCL uses, the most recently used first.
  std::vector<std::uint32_t> nccl_streams_;
};

}  // namespace

DeviceWaits find_device_waits(const Timeline& timeline) { return WaitFinder{timeline}.find(); }

}  // namespace astra::workloads::kineto
