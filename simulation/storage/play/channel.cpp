#include "simulation/storage/play/channel.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace astra::storage {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();

constexpr auto kSoonestFirst = [](const auto& first, const auto& second) {
  return first.end > second.end;
};

double limit_of(Bandwidth rate) {
  return rate == Bandwidth{} ? kNoLimit : static_cast<double>(rate.bytes_per_second);
}

Bandwidth tightest(const Channel::Limits& limits) {
  return std::ranges::min({limits.total, limits.node, limits.stream}, {}, limit_of);
}

std::size_t streams_within_node_limit(const Channel::Limits& limits) {
  if (limits.node == Bandwidth{}) return std::numeric_limits<std::size_t>::max();
  if (limits.stream == Bandwidth{}) return 0;
  return static_cast<std::size_t>(limits.node.bytes_per_second / limits.stream.bytes_per_second);
}

}  // namespace

Channel::Channel(Limits limits, std::uint32_t nodes)
    : limits_{limits},
      rate_alone_{tightest(limits)},
      unhindered_{streams_within_node_limit(limits)},
      nodes_(nodes),
      resources_(std::size_t{nodes} + 1, {limits.node}),
      solver_{resources_} {}

inline void Channel::run_clocks(Time now) {
  is_unsolved_ = true;
  if (now == now_) return;
  const double seconds = to_seconds(now - now_);
  for (const std::uint32_t number : busy_) {
    classes_[number].clock += classes_[number].rate * seconds;
  }
  bytes_moved_ += total_rate_ * seconds;
  now_ = now;
}

double Channel::bytes_moved(Time now) const {
  return bytes_moved_ + (total_rate_ * to_seconds(now - now_));
}

// Moves a node whose streams have changed to the class that it now belongs to. An idle class or
// node has its clock put back to zero, which keeps the readings small and so precise.
inline void Channel::reclassify(std::uint32_t node, std::size_t streams_before) {
  Node& moved = nodes_[node];
  const std::size_t streams = moved.streams.size();
  const std::uint32_t from = streams_before == 0 ? kNone : class_of(streams_before);
  const std::uint32_t to = streams == 0 ? kNone : class_of(streams);
  if (from != to && from != kNone) {
    Class& left = classes_[from];
    moved.lead += left.clock;
    left.nodes.remove(node);
    if (left.nodes.empty()) {
      left.clock = 0;
      std::erase(busy_, from);
    }
  }
  if (from != kNone) classes_[from].streams -= static_cast<std::uint32_t>(streams_before);
  if (to == kNone) {
    moved.lead = 0;
    return;
  }
  if (to >= classes_.size()) classes_.resize(std::size_t{to} + 1);
  Class& joined = classes_[to];
  if (from != to) moved.lead -= joined.clock;
  if (joined.nodes.empty()) {
    joined.cap = to == 0 ? limit_of(limits_.stream) : limit_of(limits_.node) / to;
    busy_.push_back(to);
  }
  joined.streams += static_cast<std::uint32_t>(streams);
  joined.nodes.set(node, moved.streams.front().end - moved.lead);
}

void Channel::start(Time now, std::uint32_t node, Bytes size, std::uint32_t id) {
  run_clocks(now);
  Node& source = nodes_[node];
  const std::size_t before = source.streams.size();
  const double clock = before == 0 ? 0 : classes_[class_of(before)].clock + source.lead;
  source.streams.push_back({clock + static_cast<double>(size.count), id});
  std::ranges::push_heap(source.streams, kSoonestFirst);
  reclassify(node, before);
}

void Channel::set_total(Time now, Bandwidth total) {
  run_clocks(now);
  limits_.total = total;
}

void Channel::finish(Time now, std::vector<std::uint32_t>& ids) {
  run_clocks(now);
  // The finish was rounded to a picosecond, which must not leave the stream short of its end.
  Class& due = classes_[next_class_];
  due.clock = std::max(due.clock, due.nodes.next_time());
  // All are found before any node moves, since a move gives it another class's rate.
  for (const std::uint32_t number : busy_) {
    Class& group = classes_[number];
    const double reached = group.clock + (group.rate * 1e-12);
    while (!group.nodes.empty() && group.nodes.next_time() <= reached) {
      const std::uint32_t node = group.nodes.next_id();
      std::vector<Stream>& streams = nodes_[node].streams;
      finished_.push_back({node, size32(streams)});
      do {
        ids.push_back(streams.front().id);
        std::ranges::pop_heap(streams, kSoonestFirst);
        streams.pop_back();
      } while (!streams.empty() && streams.front().end - nodes_[node].lead <= reached);
      group.nodes.set(node, kNoLimit);
    }
  }
  for (const auto& [node, streams_before] : finished_) reclassify(node, streams_before);
  finished_.clear();
}

void Channel::ask_solver() {
  resources_.front().capacity = limits_.total;
  std::uint32_t resource = 0;
  for (const std::uint32_t number : busy_) {
    Class& group = classes_[number];
    const std::array loads{Load{ResourceId{0}, static_cast<double>(group.streams)},
                           Load{ResourceId{++resource}, static_cast<double>(number)}};
    group.flow = solver_.add(loads, limits_.stream);
  }
  solver_.solve();
  for (const std::uint32_t number : busy_) {
    classes_[number].rate = solver_.rate(classes_[number].flow);
  }
  for (const std::uint32_t number : busy_) solver_.remove(classes_[number].flow);
}

// The solver is needed only if the total holds back some of the classes and not others.
inline void Channel::share_out() {
  double demand = 0;
  double streams = 0;
  double lowest_cap = kNoLimit;
  for (const std::uint32_t number : busy_) {
    const Class& group = classes_[number];
    demand += group.cap * group.streams;
    streams += group.streams;
    lowest_cap = std::min(lowest_cap, group.cap);
  }
  const double total = limit_of(limits_.total);
  total_rate_ = std::min(demand, total);
  if (demand <= total) {
    for (const std::uint32_t number : busy_) classes_[number].rate = classes_[number].cap;
  } else if (total / streams <= lowest_cap) {
    for (const std::uint32_t number : busy_) classes_[number].rate = total / streams;
  } else {
    ask_solver();
  }
}

void Channel::solve() {
  is_unsolved_ = false;
  share_out();
  double soonest = kNoLimit;
  for (const std::uint32_t number : busy_) {
    const Class& group = classes_[number];
    const double seconds = (group.nodes.next_time() - group.clock) / group.rate;
    if (seconds < soonest) {
      soonest = seconds;
      next_class_ = number;
    }
  }
  // A finish past the end of time is no error yet, since the rate may still rise.
  const Time left = Time::max() - now_;
  next_finish_ = soonest < to_seconds(left) * (1 - 1e-9)
                     ? now_ + from_seconds(std::max(soonest, 0.0))
                     : Time::max();
}

}  // namespace astra::storage
