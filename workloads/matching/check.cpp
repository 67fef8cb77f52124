#include <algorithm>
#include <list>
#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "workloads/census.hpp"
#include "workloads/matching/channels.hpp"

namespace astra::workloads {
namespace {

/// One operation of one rank.
struct RankOp {
  Rank rank = 0;
  std::uint32_t op = 0;
};

/// Plays one rank of each class, without time.
///
/// An operation matches any ready operations that agree with it. Which of two ready collectives a
/// rank issues first depends on timing, so that is not held against the workload.
class UntimedRun {
 public:
  explicit UntimedRun(const Workload& workload) : workload_{&workload}, channels_{workload} {}

  void play();
  /// Throws if any operation is left without its partners.
  void refuse_leftovers() const;

 private:
  /// A class of channels, and what operations on it must agree in.
  using Terms = std::tuple<std::uint32_t, CollectiveKind, Bytes, std::uint32_t>;
  /// The calls that wait for a match, by class of end and oldest first. No list is empty.
  using CollectiveInstance = std::map<Channels::EndClass, std::list<RankOp>>;
  /// How far one operation of a rank has got. In a loop it runs many times.
  struct Progress {
    std::uint32_t waits = 0;  ///< The ends of other operations that its next run still needs.
    std::int64_t started = 0;
    std::int64_t ended = 0;
  };

  [[nodiscard]] const Program& program(Rank rank) const {
    return *workload_->programs[workload_->ranks[rank].program];
  }
  [[nodiscard]] const Operation& op(RankOp at) const { return program(at.rank).ops[at.op]; }
  [[nodiscard]] const std::vector<Progress>& progress(Rank rank) const {
    return progress_[channels_.class_of(rank)];
  }
  [[nodiscard]] std::uint32_t channel(RankOp at) const {
    return channels_.channel_of(at.rank, op(at));
  }
  [[nodiscard]] Terms terms(RankOp at) const;

  void arrive(RankOp at);
  void complete(RankOp at);

  [[nodiscard]] std::string describe(RankOp at) const;
  [[nodiscard]] Channels::End absentee(RankOp at) const;
  [[nodiscard]] RankOp blocker_of(RankOp unreached) const;
  [[noreturn]] void refuse_unmatched(RankOp at, Channels::End absent) const;

  const Workload* workload_;
  Channels channels_;
  std::vector<std::vector<Progress>> progress_;  ///< By class of ranks, and then by operation.
  std::vector<RankOp> ready_;
  std::map<Terms, CollectiveInstance> instances_;
};

UntimedRun::Terms UntimedRun::terms(RankOp at) const {
  const Operation& what = op(at);
  const bool is_collective = what.kind == OpKind::collective;
  return {channels_.channel_class(channel(at)), is_collective ? what.collective : CollectiveKind{},
          what.size, is_collective && has_root(what.collective) ? what.root : 0};
}

void UntimedRun::play() {
  for (const Rank rank : channels_.representatives()) {
    const auto counts = program(rank).dependencies.waits();
    std::vector<Progress>& ops = progress_.emplace_back(counts.size());
    for (std::uint32_t index = size32(counts); index-- > 0;) {
      ops[index].waits = counts[index];
      if (counts[index] == 0) ready_.push_back({rank, index});
    }
  }
  while (!ready_.empty()) {
    const RankOp at = ready_.back();
    ready_.pop_back();
    ++progress_[channels_.class_of(at.rank)][at.op].started;
    if (has_partner(op(at))) arrive(at);
    if (!has_partner(op(at)) || op(at).kind == OpKind::send) complete(at);
  }
}

void UntimedRun::arrive(RankOp at) {
  const auto entry = instances_.try_emplace(terms(at)).first;
  CollectiveInstance& instance = entry->second;
  instance[channels_.end_class_of(at.rank, op(at))].push_back(at);
  if (instance.size() < channels_.end_class_count(channel(at))) return;
  for (auto& [end_class, queue] : instance) {
    if (op(queue.front()).kind != OpKind::send) complete(queue.front());
    queue.pop_front();
  }
  std::erase_if(instance, [](const auto& end_class) { return end_class.second.empty(); });
  if (instance.empty()) instances_.erase(entry);
}

void UntimedRun::complete(RankOp at) {
  const Dependencies& order = program(at.rank).dependencies;
  std::vector<Progress>& ops = progress_[channels_.class_of(at.rank)];
  const std::int64_t ended = ++ops[at.op].ended;
  if (const std::uint32_t loop = order.loop_of(at.op); loop != kNone) {
    const auto& [first, last, times] = order.loops()[loop];
    if (at.op == last && ended % times != 0) {
      ready_.push_back({at.rank, first});
      return;
    }
  }
  for (const std::uint32_t next : order.successors(at.op)) {
    if (--ops[next].waits > 0) continue;
    ops[next].waits = order.waits()[next];  // For the next round of a loop.
    ready_.push_back({at.rank, next});
  }
}

std::string UntimedRun::describe(RankOp at) const {
  const Operation& what = op(at);
  const RankBinding& binding = workload_->ranks[at.rank];
  const std::string& name = program(at.rank).names[what.name];
  const std::string size = format_count(what.size.count);
  if (what.kind == OpKind::collective) {
    const Group& group = workload_->groups[binding.groups[what.partner]];
    return fmt::format(
        R"("{}" ({} of {} bytes on "{}"{}))", name, name_of(what.collective, kCollectiveKinds),
        size, group.name,
        has_root(what.collective) ? fmt::format(", root {}", group.ranks[what.root]) : "");
  }
  const Peer& peer = binding.peers[what.partner];
  return fmt::format("\"{}\" ({} bytes {} rank {}, tag {})", name, size,
                     what.kind == OpKind::send ? "to" : "from", peer.rank, peer.tag);
}

/// The first end that has not made the call for which this operation waits.
Channels::End UntimedRun::absentee(RankOp at) const {
  const CollectiveInstance& instance = instances_.at(terms(at));
  return *std::ranges::find_if(channels_.ends(channel(at)), [&](Channels::End end) {
    return !instance.contains(channels_.end_class_of(end));
  });
}

/// The nearest operation, started but not ended, that holds up a run which was never reached.
RankOp UntimedRun::blocker_of(RankOp unreached) const {
  const Dependencies& order = program(unreached.rank).dependencies;
  const std::vector<Progress>& ops = progress(unreached.rank);
  std::vector<std::vector<std::uint32_t>> held_by(ops.size());
  for (std::uint32_t index = 0; index < ops.size(); ++index) {
    if (ops[index].ended == order.runs(index)) continue;
    for (const std::uint32_t next : order.successors(index)) held_by[next].push_back(index);
  }
  for (const Dependencies::Loop& loop : order.loops()) held_by[loop.first].push_back(loop.last);

  std::vector<std::uint32_t> causes{unreached.op};
  for (std::size_t next = 0; next < causes.size(); ++next) {
    const std::uint32_t cause = causes[next];
    if (next > 0 && ops[cause].started > ops[cause].ended) return {unreached.rank, cause};
    causes.insert(causes.end(), held_by[cause].rbegin(), held_by[cause].rend());
    held_by[cause].clear();
  }
  return unreached;
}

void UntimedRun::refuse_unmatched(RankOp at, Channels::End absent) const {
  const OpKind kind = op(at).kind;
  std::string instead = kind == OpKind::send      ? "never receives it"
                        : kind == OpKind::receive ? "never sends it"
                                                  : "never issues it";
  for (const auto& [other_terms, instance] : instances_) {
    const auto other = instance.find(channels_.end_class_of(absent));
    if (other == instance.end()) continue;
    instead = "has " + describe({absent.rank, other->second.front().op}) + " instead";
    break;
  }
  throw InputError{
      {workload_->source},
      fmt::format("rank {} {} {}, but rank {} {}", at.rank,
                  kind == OpKind::send ? "sends" : "waits in", describe(at), absent.rank, instead),
      kind == OpKind::collective
          ? "all members of a group must issue the same collectives, in one order"
          : "a send and its receive must agree in ranks, tag and size"};
}

void UntimedRun::refuse_leftovers() const {
  if (instances_.empty()) return;
  std::map<std::pair<Terms, Channels::EndClass>, std::uint32_t> unreached;
  for (const Rank rank : channels_.representatives()) {
    for (std::uint32_t index = 0; index < progress(rank).size(); ++index) {
      const RankOp at{rank, index};
      const bool has_runs_left =
          progress(rank)[index].started < program(rank).dependencies.runs(index);
      if (!has_runs_left || !has_partner(op(at))) continue;
      unreached.try_emplace({terms(at), channels_.end_class_of(rank, op(at))}, index);
    }
  }

  // A partner that does not exist is the cause, wherever else ranks wait because of it.
  for (const auto& [wanted, instance] : instances_) {
    const RankOp at = instance.begin()->second.front();
    for (const Channels::End end : channels_.ends(channel(at))) {
      const Channels::EndClass end_class = channels_.end_class_of(end);
      if (!instance.contains(end_class) && !unreached.contains({wanted, end_class}))
        refuse_unmatched(at, end);
    }
  }

  const auto awaited_by = [&](RankOp at) {
    const Channels::End end = absentee(at);
    return blocker_of({end.rank, unreached.at({terms(at), channels_.end_class_of(end)})});
  };
  constexpr std::size_t kMostShown = 6;
  std::string chain;
  std::set<std::pair<Rank, std::uint32_t>> shown;
  RankOp at = awaited_by(instances_.begin()->second.begin()->second.front());
  while (shown.size() < kMostShown && shown.emplace(at.rank, at.op).second) {
    const RankOp next = awaited_by(at);
    chain += fmt::format("\n  rank {} waits in {} for rank {}", at.rank, describe(at), next.rank);
    at = next;
  }
  throw InputError{{workload_->source},
                   "deadlock:" + chain + (shown.contains({at.rank, at.op}) ? "" : "\n  and so on"),
                   "make the ranks issue their collectives, sends and receives in one order"};
}

}  // namespace

void check_matching(const Workload& workload) {
  UntimedRun run{workload};
  run.play();
  run.refuse_leftovers();
}

}  // namespace astra::workloads
