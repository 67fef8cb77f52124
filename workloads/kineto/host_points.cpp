#include "workloads/kineto/host_points.hpp"

#include <algorithm>

namespace astra::workloads::kineto {
namespace {

/// A thread that shows no sign of life for this long may be waiting for another.
constexpr Nanos kSilence = 100'000;

/// A sign of life of a thread, which is a point if anything starts or ends with it.
struct Stamp {
  Nanos time = 0;
  std::uint32_t thread = 0;
  std::uint32_t launch = kNone;
  std::uint32_t mark = kNone;
  bool is_point = false;
  bool in_call = false;  ///< The thread has been in a call of the runtime since its last stamp.
  const OpList* awaited = nullptr;
};

std::vector<Stamp> stamps_of(const Timeline& timeline, const DeviceWaits& waits) {
  const RankEvents& events = timeline.events;
  std::vector<Stamp> stamps;
  stamps.reserve(2 * (events.operators.size() + events.calls.size()) + events.ops.size());
  for (std::uint32_t index = 0; index < events.calls.size(); ++index) {
    const ApiCall& call = events.calls[index];
    if (!timeline.works[call.thread]) continue;
    const auto blocked = waits.of_call.find(index);
    const OpList* const awaited = blocked == waits.of_call.end() ? nullptr : &blocked->second;
    const std::uint32_t op = timeline.first_op[index];
    // A call that waits for its own copy has launched it first. Any other launches when it can.
    const bool launches_first =
        op != kNone && awaited != nullptr &&
        (timeline.links[op].released < call.end || std::ranges::count(*awaited, op) > 0);
    stamps.push_back({.time = call.start,
                      .thread = call.thread,
                      .launch = launches_first ? index : kNone,
                      .is_point = awaited != nullptr});
    if (op != kNone && awaited == nullptr) {
      stamps.push_back({.time = timeline.links[op].released,
                        .thread = call.thread,
                        .launch = index,
                        .is_point = true,
                        .in_call = true});
    }
    const bool launches_last = op != kNone && awaited != nullptr && !launches_first;
    stamps.push_back({.time = call.end,
                      .thread = call.thread,
                      .launch = launches_last ? index : kNone,
                      .is_point = awaited != nullptr,
                      .in_call = true,
                      .awaited = awaited});
  }
  for (const HostSpan& span : events.operators) {
    stamps.push_back({span.start, span.thread});
    stamps.push_back({span.end, span.thread});
  }
  for (std::uint32_t index = 0; index < events.steps.size(); ++index) {
    const HostSpan& step = events.steps[index];
    if (index == 0)
      stamps.push_back({.time = step.start, .thread = step.thread, .mark = 0, .is_point = true});
    stamps.push_back(
        {.time = step.end, .thread = step.thread, .mark = index + 1, .is_point = true});
  }
  std::ranges::stable_sort(stamps, {}, &Stamp::time);
  return stamps;
}

/// Finds where threads hand over to each other, as the main thread does to the one that runs the
/// backward pass. Without that, each would keep to its recorded times whatever the other did.
class HandOvers {
 public:
  HandOvers(std::vector<Stamp>& stamps, std::uint32_t threads, std::uint32_t main)
      : stamps_{stamps}, threads_(threads), main_{main} {
    for (const Stamp& stamp : stamps) {
      if (threads_[stamp.thread].stamps++ == 0) working_.push_back(stamp.thread);
    }
  }

  /// Returns, in order, pairs of a stamp and the earlier one that woke it. It makes points of both.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> find() {
    for (std::uint32_t index = 0; index < stamps_.size(); ++index) {
      const Stamp& stamp = stamps_[index];
      Thread& own = threads_[stamp.thread];
      if (!stamp.in_call && (own.last == kNone || stamp.time - time_of(own.last) >= kSilence)) {
        wake(index);
      }
      own.last = index;
    }
    for (const std::uint32_t thread : working_) stamps_[threads_[thread].last].is_point = true;
    return std::move(pairs_);
  }

 private:
  struct Thread {
    std::size_t stamps = 0;
    std::uint32_t last = kNone;
    std::uint32_t woken = 0;  ///< The stamp at which it last took over.
  };

  [[nodiscard]] Nanos time_of(std::uint32_t stamp) const { return stamps_[stamp].time; }

  void wake(std::uint32_t index) {
    const std::uint32_t thread = stamps_[index].thread;
    Thread& own = threads_[thread];
    const std::uint32_t since = own.last == kNone ? 0 : own.last;
    for (const std::uint32_t number : working_) {
      const Thread& other = threads_[number];
      if (number == thread || other.last == kNone || other.last < since) continue;
      // A helper that was already at work when this thread fell silent is not what it waits for.
      if (other.woken < since && number != main_ && other.stamps <= own.stamps) continue;
      pairs_.emplace_back(index, other.last);
      own.woken = index;
      stamps_[index].is_point = stamps_[other.last].is_point = true;
      if (own.last != kNone) stamps_[own.last].is_point = true;
    }
  }

  std::vector<Stamp>& stamps_;
  std::vector<Thread> threads_;
  std::vector<std::uint32_t> working_;
  std::uint32_t main_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs_;
};

}  // namespace

std::vector<HostPoint> find_host_points(const Timeline& timeline, const DeviceWaits& waits) {
  const RankEvents& events = timeline.events;
  std::vector<Stamp> stamps = stamps_of(timeline, waits);
  if (stamps.empty()) return {};
  const std::uint32_t main = events.steps.empty() ? stamps[0].thread : events.steps[0].thread;
  if (events.annotated.end > stamps.back().time && events.annotated.end <= timeline.span.end) {
    stamps.push_back({events.annotated.end, main});
  }
  const auto pairs = HandOvers{stamps, events.threads, main}.find();

  std::vector<HostPoint> points;
  std::vector<std::uint32_t> point_of(stamps.size());
  auto pair = pairs.begin();
  for (std::uint32_t index = 0; index < stamps.size(); ++index) {
    const Stamp& stamp = stamps[index];
    if (!stamp.is_point) continue;
    point_of[index] = size32(points);
    HostPoint& point = points.emplace_back(HostPoint{.time = stamp.time,
                                                     .thread = stamp.thread,
                                                     .launch = stamp.launch,
                                                     .awaited = stamp.awaited,
                                                     .mark = stamp.mark});
    for (; pair != pairs.end() && pair->first == index; ++pair) {
      point.wakers.push_back(point_of[pair->second]);
    }
  }
  return points;
}

}  // namespace astra::workloads::kineto
