#include "workloads/kineto/timeline.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

#include "astra_core/error.hpp"

namespace astra::workloads::kineto {
namespace {

constexpr Nanos kLongestProfile = Nanos{86'400} * 1'000'000'000;

/// An enclosing span goes before what it encloses. The profiler gives time 0 to an event whose
/// stamp was lost, which is omitted where the clock is far from 0.
template <typename Event>
void sort_by_time(std::vector<Event>& events, bool drops_zero) {
  if (drops_zero) std::erase_if(events, [](const Event& event) { return event.start <= 0; });
  std::ranges::stable_sort(events, [](const Interval& first, const Interval& second) {
    return first.start != second.start ? first.start < second.start : first.end > second.end;
  });
}

void keep_outermost(std::vector<HostSpan>& operators, std::uint32_t threads) {
  std::vector<Nanos> busy_until(threads, INT64_MIN);
  std::size_t kept = 0;
  for (const HostSpan& span : operators) {
    if (span.end <= busy_until[span.thread]) continue;
    busy_until[span.thread] = span.end;
    operators[kept++] = span;
  }
  operators.resize(kept);
}

/// Some profilers number a thread one way for operators, and another way for calls. So a thread
/// that launches work and has no operators is joined to the thread without calls during whose
/// operators it launches.
void join_split_threads(Timeline& timeline) {
  RankEvents& events = timeline.events;
  std::vector<bool> has_operators(events.threads);
  std::vector<bool> has_calls(events.threads);
  for (const HostSpan& span : events.operators) has_operators[span.thread] = true;
  for (const ApiCall& call : events.calls) has_calls[call.thread] = true;
  std::vector<HostSpan> callless;
  std::ranges::copy_if(events.operators, std::back_inserter(callless),
                       [&](const HostSpan& span) { return !has_calls[span.thread]; });
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> inside;
  std::vector<std::size_t> launches(events.threads);
  for (std::size_t index = 0; index < events.calls.size(); ++index) {
    const ApiCall& call = events.calls[index];
    if (has_operators[call.thread] || timeline.first_op[index] == kNone) continue;
    ++launches[call.thread];
    const auto next = std::ranges::upper_bound(callless, call.start, {}, &HostSpan::start);
    if (next != callless.begin() && next[-1].end >= call.start) {
      ++inside[{call.thread, next[-1].thread}];
    }
  }
  std::vector<std::uint32_t> real(events.threads);
  std::iota(real.begin(), real.end(), 0U);
  for (const auto& [threads, count] : inside) {
    if (2 * count > launches[threads.first]) real[threads.first] = threads.second;
  }
  for (ApiCall& call : events.calls) call.thread = real[call.thread];
}

void link_launches(Timeline& timeline) {
  const RankEvents& events = timeline.events;
  timeline.call_numbers.reserve(events.calls.size());
  for (std::uint32_t call = 0; call < events.calls.size(); ++call) {
    timeline.call_numbers.try_emplace(events.calls[call].correlation, call);
  }
  timeline.call_numbers.erase(kUnknown);
  timeline.links.resize(events.ops.size());
  timeline.first_op.assign(events.calls.size(), kNone);
  for (std::uint32_t op = 0; op < events.ops.size(); ++op) {
    const auto found = timeline.call_numbers.find(events.ops[op].correlation);
    if (found == timeline.call_numbers.end()) continue;
    timeline.links[op].call = found->second;
    std::uint32_t& first = timeline.first_op[found->second];
    if (first == kNone) {
      first = op;
    } else {
      timeline.links[first].in_graph = timeline.links[op].in_graph = true;
    }
  }
}

/// No op starts before its launch. Where many seem to, the device's clock is behind the host's.
void correct_device_clock(Timeline& timeline) {
  RankEvents& events = timeline.events;
  std::vector<Nanos> leads;
  for (std::size_t op = 0; op < events.ops.size(); ++op) {
    const std::uint32_t call = timeline.links[op].call;
    if (call != kNone) leads.push_back(events.ops[op].start - events.calls[call].start);
  }
  if (leads.empty()) return;
  const auto early = leads.begin() + (std::ssize(leads) / 100);
  std::ranges::nth_element(leads, early);
  const Nanos lag = std::max<Nanos>(-*early, 0);
  for (DeviceOp& op : events.ops) {
    op.start += lag;
    op.end += lag;
  }
}

void link_streams(Timeline& timeline) {
  RankEvents& events = timeline.events;
  timeline.by_stream.resize(events.streams.size());
  for (std::uint32_t index = 0; index < events.ops.size(); ++index) {
    const DeviceOp& op = events.ops[index];
    Timeline::Link& link = timeline.links[index];
    if (link.call != kNone) {
      const ApiCall& call = events.calls[link.call];
      link.queued = call.start;
      link.released =
          std::clamp(events.ops[timeline.first_op[link.call]].start, call.start, call.end);
    }
    std::vector<std::uint32_t>& stream = timeline.by_stream[op.stream];
    if (!stream.empty()) {
      link.previous = stream.back();
      link.queued = std::max(link.queued, timeline.links[link.previous].queued);
      // A kernel may start while the one before it drains. That time is counted once.
      DeviceOp& previous = events.ops[link.previous];
      events.ops[index].end = std::max(op.end, previous.end);
      previous.end = std::min(previous.end, op.start);
    }
    stream.push_back(index);
  }
  timeline.by_end.resize(events.ops.size());
  std::iota(timeline.by_end.begin(), timeline.by_end.end(), 0U);
  std::ranges::stable_sort(timeline.by_end, {}, [&](auto op) { return events.ops[op].end; });
}

std::vector<bool> working_threads(const Timeline& timeline) {
  const RankEvents& events = timeline.events;
  std::vector<bool> works(events.threads);
  for (const HostSpan& span : events.operators) works[span.thread] = true;
  for (const HostSpan& span : events.steps) works[span.thread] = true;
  for (std::size_t call = 0; call < events.calls.size(); ++call) {
    if (timeline.first_op[call] != kNone) works[events.calls[call].thread] = true;
  }
  return works;
}

Interval span_of(const RankEvents& events, const std::vector<bool>& threads) {
  Interval span{INT64_MAX, INT64_MIN};
  const auto cover = [&](const auto& intervals) {
    for (const Interval& each : intervals) {
      span = {std::min(span.start, each.start), std::max(span.end, each.end)};
    }
  };
  cover(events.operators);
  cover(events.steps);
  for (const ApiCall& call : events.calls) {
    if (threads[call.thread]) cover(std::span{&call, 1});
  }
  cover(events.ops);
  cover(events.comm_spans);
  return span;
}

[[noreturn]] void refuse_scattered_times(const std::string& path) {
  throw InputError{{path},
                   "its events lie more than a day apart",
                   "ts and dur are microseconds on one clock; if a tool rewrote the file, use the "
                   "original"};
}

}  // namespace

std::uint32_t Timeline::last_queued(std::uint32_t stream, Nanos time) const {
  const std::vector<std::uint32_t>& ops = by_stream[stream];
  const auto next =
      std::ranges::lower_bound(ops, time, {}, [&](auto op) { return links[op].queued; });
  return next == ops.begin() ? kNone : next[-1];
}

std::uint32_t Timeline::last_ended(Interval ends, Nanos launched_before,
                                   std::uint32_t other_than) const {
  // Few ops end within microseconds of each other, so a longer search would only cost time.
  constexpr int kMostTried = 64;
  auto next =
      std::ranges::upper_bound(by_end, ends.end, {}, [&](auto op) { return events.ops[op].end; });
  for (int tried = 0; tried < kMostTried && next != by_end.begin(); ++tried) {
    const std::uint32_t op = *--next;
    if (events.ops[op].end < ends.start) break;
    if (links[op].queued < launched_before && events.ops[op].stream != other_than) return op;
  }
  return kNone;
}

Timeline make_timeline(RankEvents given, const std::string& path) {
  Timeline timeline{std::move(given)};
  RankEvents& events = timeline.events;
  const bool drops_zero =
      std::ranges::max(events.ops, {}, &DeviceOp::start).start > kLongestProfile;
  sort_by_time(events.operators, drops_zero);
  sort_by_time(events.steps, drops_zero);
  sort_by_time(events.calls, drops_zero);
  sort_by_time(events.ops, drops_zero);
  sort_by_time(events.comm_spans, drops_zero);
  if (const Interval span = span_of(events, std::vector(events.threads, true));
      span.end - span.start > kLongestProfile) {
    refuse_scattered_times(path);
  }
  keep_outermost(events.operators, events.threads);
  link_launches(timeline);
  join_split_threads(timeline);
  correct_device_clock(timeline);
  link_streams(timeline);
  timeline.works = working_threads(timeline);
  timeline.span = span_of(events, timeline.works);
  if (const Interval all{std::min(timeline.span.start, events.annotated.start),
                         std::max(timeline.span.end, events.annotated.end)};
      all.end - all.start <= kLongestProfile) {
    timeline.span = all;
  }
  return timeline;
}

}  // namespace astra::workloads::kineto
