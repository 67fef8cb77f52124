#include "search/overlay/best/working_overlay.hpp"

namespace astra::search::overlay {
namespace {

/// The tolerance of a start time, as a share of the cycle time. Start times are sums of up to a few
/// hundred delays, whose rounding errors are far smaller.
constexpr double kStartTolerance = 1e-10;

void erase_unordered(std::vector<Silo>& silos, Silo silo) {
  *std::ranges::find(silos, silo) = silos.back();
  silos.pop_back();
}

}  // namespace

WorkingOverlay::WorkingOverlay(const DelayModel& model, const Overlay& arcs)
    : model_{&model},
      pairs_{model.size()},
      out_(model.size()),
      in_(model.size()),
      sending_(model.size()),
      receiving_(model.size()),
      start_(model.size()),
      policy_(model.size()),
      marks_(model.size()),
      queued_(model.size()) {
  for (Silo src = 0; src < model.size(); ++src) {
    for (Silo dst = 0; dst < model.size(); ++dst) {
      pairs_[src][dst] = {.fixed = model.compute(src) + model.latency({src, dst}),
                          .core = model.core({src, dst})};
    }
  }
  for (const Arc arc : arcs) {
    pair(arc).wanted = true;
    flip(arc);
  }
  static_cast<void>(cycle_time());
}

Overlay WorkingOverlay::arcs() const {
  Overlay all;
  for (Silo src = 0; src < out_.size(); ++src) {
    for (const Silo dst : out_[src]) all.push_back({src, dst});
  }
  std::ranges::sort(all);
  return all;
}

void WorkingOverlay::propose(Arc arc, bool wanted) {
  Pair& known = pair(arc);
  if (arc.src == arc.dst || known.wanted == wanted) return;
  known.wanted = wanted;
  if (!known.listed) proposed_.push_back(arc);
  known.listed = true;
  const int sign = wanted ? 1 : -1;
  const double access = std::max(model_->access(arc.src), model_->access(arc.dst));
  growth_.arcs += sign;
  growth_.delay += sign * (known.fixed + std::max(known.core, access));
}

void WorkingOverlay::flip(Arc arc) {
  const auto [src, dst] = arc;
  bool& present = pair(arc).present;
  present = !present;
  if (present) {
    out_[src].push_back(dst);
    in_[dst].push_back(src);
  } else {
    erase_unordered(out_[src], dst);
    erase_unordered(in_[dst], src);
  }
  sending_[src] = size32(out_[src]) * model_->access(src);
  receiving_[dst] = size32(in_[dst]) * model_->access(dst);
}

void WorkingOverlay::drop() {
  for (const Arc arc : proposed_) {
    Pair& known = pair(arc);
    known.wanted = known.present;
    known.listed = false;
  }
  proposed_.clear();
  growth_ = {};
}

bool WorkingOverlay::keep_if_within(double limit) {
  std::erase_if(proposed_, [&](Arc arc) {
    Pair& known = pair(arc);
    known.listed = false;
    return known.wanted == known.present;
  });
  if (proposed_.empty()) return false;
  for (const Arc arc : proposed_) flip(arc);
  const auto cuts_off = [&](Arc arc) { return out_[arc.src].empty() || in_[arc.dst].empty(); };
  old_starts_.clear();
  const bool keep = std::ranges::none_of(proposed_, cuts_off) && repair_starts(limit) &&
                    reaches_all(out_) && reaches_all(in_);
  if (!keep) {
    for (const Arc arc : proposed_) flip(arc);
    for (; !old_starts_.empty(); old_starts_.pop_back()) {
      start_[old_starts_.back().first] = old_starts_.back().second;
    }
  }
  drop();
  return keep;
}

// Late arcs are allowed for one at a time, so that a cycle that is too slow must have that arc.
bool WorkingOverlay::repair_starts(double limit) {
  late_.clear();
  const auto look_at = [&](Silo src, Silo dst) {
    bool& late = pairs_[src][dst].late;
    if (late || start_[src] + delay(src, dst) - limit <= start_[dst] + tolerance_) return;
    late = true;
    late_.push_back({src, dst});
  };
  for (const Arc arc : proposed_) {
    if (!pair(arc).present) continue;
    for (const Silo dst : out_[arc.src]) look_at(arc.src, dst);
    for (const Silo src : in_[arc.dst]) look_at(src, arc.dst);
  }
  bool repaired = true;
  for (const Arc arc : late_) {
    pair(arc).late = false;
    repaired = repaired && push_back_from(arc, limit);
  }
  return repaired;
}

bool WorkingOverlay::push_back_from(Arc arc, double limit) {
  queue_.assign(1, arc.src);
  bool repaired = true;
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    const Silo src = queue_[next];
    queued_[src] = 0;
    // Only a cycle above the limit makes the queue this long. The repair may never return to the
    // arc, if each arc of that cycle is late by less than the tolerance.
    if (next > out_.size() * out_.size()) repaired = false;
    if (!repaired) continue;
    for (const Silo dst : out_[src]) {
      const double start = start_[src] + delay(src, dst) - limit;
      if (start <= start_[dst] + tolerance_ || pairs_[src][dst].late) continue;
      if (dst == arc.src) repaired = false;
      old_starts_.emplace_back(dst, start_[dst]);
      start_[dst] = start;
      if (queued_[dst] == 0) queue_.push_back(dst);
      queued_[dst] = 1;
    }
  }
  return repaired;
}

bool WorkingOverlay::reaches_all(const std::vector<std::vector<Silo>>& next) {
  queue_.assign(1, 0);
  queued_[0] = 1;
  for (std::size_t at = 0; at < queue_.size(); ++at) {
    for (const Silo silo : next[queue_[at]]) {
      if (queued_[silo] == 0) queue_.push_back(silo);
      queued_[silo] = 1;
    }
  }
  std::ranges::fill(queued_, 0);
  return queue_.size() == next.size();
}

/// The mean of the policy's slowest cycle, and one of its silos.
std::pair<double, Silo> WorkingOverlay::slowest_policy_cycle() {
  std::pair<double, Silo> slowest;
  std::ranges::fill(marks_, kNone);
  for (Silo first = 0; first < marks_.size(); ++first) {
    Silo root = first;
    for (; marks_[root] == kNone; root = policy_[root]) marks_[root] = first;
    if (marks_[root] != first) continue;
    double sum = 0;
    int length = 0;
    for (Silo silo = root; length == 0 || silo != root; silo = policy_[silo], ++length) {
      sum += delay(policy_[silo], silo);
    }
    slowest = std::max(slowest, {sum / length, root});
  }
  return slowest;
}

/// Sets the start times outward from `root`. A silo whose policy does not lead to the root's cycle
/// gets one that does. All silos are then in `queue_`.
void WorkingOverlay::set_starts_from(Silo root, double time) {
  queue_.assign(1, root);
  queued_[root] = 1;
  start_[root] = 0;
  for (const bool by_any_arc : {false, true}) {
    for (std::size_t at = 0; at < queue_.size() && queue_.size() < out_.size(); ++at) {
      const Silo src = queue_[at];
      for (const Silo dst : out_[src]) {
        if (queued_[dst] != 0 || (!by_any_arc && policy_[dst] != src)) continue;
        queued_[dst] = 1;
        queue_.push_back(dst);
        policy_[dst] = src;
        start_[dst] = start_[src] + delay(src, dst) - time;
      }
    }
  }
  std::ranges::fill(queued_, 0);
}

double WorkingOverlay::cycle_time() {
  for (Silo silo = 0; silo < policy_.size(); ++silo) {
    if (!pairs_[policy_[silo]][silo].present) policy_[silo] = in_[silo].front();
  }
  for (;;) {
    const auto [time, root] = slowest_policy_cycle();
    tolerance_ = kStartTolerance * time;
    set_starts_from(root, time);
    bool changed = false;
    for (const Silo src : queue_) {
      for (const Silo dst : out_[src]) {
        const double start = start_[src] + delay(src, dst) - time;
        if (start <= start_[dst] + tolerance_) continue;
        start_[dst] = start;
        policy_[dst] = src;
        changed = true;
      }
    }
    if (!changed) return time;
  }
}

}  // namespace astra::search::overlay
