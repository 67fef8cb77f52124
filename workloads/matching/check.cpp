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

/// A node of a rank.
struct RankOp {
  Rank rank = 0;
  std::uint32_t op = 0;
};

/// Plays one rank of each class, without time.
///
/// A node meets any ready nodes that agree with it. Which of two ready collectives a rank issues
/// first depends on timing, so that is not held against the workload.
class UntimedRun {
 public:
  explicit UntimedRun(const Workload& workload) : workload_{&workload}, channels_{workload} {}

  void play();
  /// Throws if any node is left without its partners.
  void refuse_leftovers() const;

 private:
  /// A class of channels, and what nodes on it must agree in.
  using Terms = std::tuple<std::uint32_t, CollectiveKind, Bytes, std::uint32_t>;
  /// The nodes that have come to each seat, oldest first. No list is empty.
  using CollectiveInstance = std::map<Channels::GroupRank, std::list<RankOp>>;
  static constexpr std::uint32_t kDone = kNone;

  [[nodiscard]] const Program& program(Rank rank) const {
    return *workload_->programs[workload_->ranks[rank].program];
  }
  [[nodiscard]] const Operation& op(RankOp at) const { return program(at.rank).ops[at.op]; }
  [[nodiscard]] const std::vector<std::uint32_t>& waits(Rank rank) const {
    return waits_[channels_.class_of(rank)];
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
  /// By class and node: how many nodes it still waits for, or `kDone`.
  std::vector<std::vector<std::uint32_t>> waits_;
  std::vector<RankOp> ready_;
  std::map<Terms, CollectiveInstance> meetings_;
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
    waits_.emplace_back(counts.begin(), counts.end());
    for (std::uint32_t index = size32(counts); index-- > 0;) {
      if (counts[index] == 0) ready_.push_back({rank, index});
    }
  }
  while (!ready_.empty()) {
    const RankOp at = ready_.back();
    ready_.pop_back();
    if (has_partner(op(at))) arrive(at);
    if (!has_partner(op(at)) || op(at).kind == OpKind::send) complete(at);
  }
}

void UntimedRun::arrive(RankOp at) {
  const auto entry = meetings_.try_emplace(terms(at)).first;
  CollectiveInstance& meeting = entry->second;
  meeting[channels_.group_rank_of(at.rank, op(at))].push_back(at);
  if (meeting.size() < channels_.communicator_size(channel(at))) return;
  for (auto& [group_rank, queue] : meeting) {
    if (op(queue.front()).kind != OpKind::send) complete(queue.front());
    queue.pop_front();
  }
  std::erase_if(meeting, [](const auto& group_rank) { return group_rank.second.empty(); });
  if (meeting.empty()) meetings_.erase(entry);
}

void UntimedRun::complete(RankOp at) {
  std::vector<std::uint32_t>& counts = waits_[channels_.class_of(at.rank)];
  counts[at.op] = kDone;
  for (const std::uint32_t next : program(at.rank).dependencies.successors(at.op)) {
    if (--counts[next] == 0) ready_.push_back({at.rank, next});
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

/// The first end that has not come to the meeting at which this node waits.
Channels::End UntimedRun::absentee(RankOp at) const {
  const CollectiveInstance& meeting = meetings_.at(terms(at));
  return *std::ranges::find_if(channels_.ends(channel(at)), [&](Channels::End end) {
    return !meeting.contains(channels_.group_rank_of(end));
  });
}

/// The node, ready but not done, that holds up one that was never reached.
RankOp UntimedRun::blocker_of(RankOp unreached) const {
  const std::vector<std::uint32_t>& counts = waits(unreached.rank);
  std::vector<std::uint32_t> held_by(counts.size(), kNone);
  for (std::uint32_t index = 0; index < counts.size(); ++index) {
    if (counts[index] == kDone) continue;
    for (const std::uint32_t next : program(unreached.rank).dependencies.successors(index)) {
      held_by[next] = index;
    }
  }
  while (counts[unreached.op] > 0) unreached.op = held_by[unreached.op];
  return unreached;
}

void UntimedRun::refuse_unmatched(RankOp at, Channels::End absent) const {
  const OpKind kind = op(at).kind;
  std::string instead = kind == OpKind::send      ? "never receives it"
                        : kind == OpKind::receive ? "never sends it"
                                                  : "never issues it";
  for (const auto& [other_terms, meeting] : meetings_) {
    const auto other = meeting.find(channels_.group_rank_of(absent));
    if (other == meeting.end()) continue;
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
  if (meetings_.empty()) return;
  std::map<std::pair<Terms, Channels::GroupRank>, std::uint32_t> unreached;
  for (const Rank rank : channels_.representatives()) {
    for (std::uint32_t index = 0; index < waits(rank).size(); ++index) {
      const RankOp at{rank, index};
      const std::uint32_t count = waits(rank)[index];
      if (count == 0 || count == kDone || !has_partner(op(at))) continue;
      unreached.try_emplace({terms(at), channels_.group_rank_of(rank, op(at))}, index);
    }
  }

  // A partner that does not exist is the cause, wherever else ranks wait because of it.
  for (const auto& [wanted, meeting] : meetings_) {
    const RankOp at = meeting.begin()->second.front();
    for (const Channels::End end : channels_.ends(channel(at))) {
      const Channels::GroupRank group_rank = channels_.group_rank_of(end);
      if (!meeting.contains(group_rank) && !unreached.contains({wanted, group_rank}))
        refuse_unmatched(at, end);
    }
  }

  const auto awaited_by = [&](RankOp at) {
    const Channels::End end = absentee(at);
    return blocker_of({end.rank, unreached.at({terms(at), channels_.group_rank_of(end)})});
  };
  constexpr std::size_t kMostShown = 6;
  std::string chain;
  std::set<std::pair<Rank, std::uint32_t>> shown;
  RankOp at = awaited_by(meetings_.begin()->second.begin()->second.front());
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
