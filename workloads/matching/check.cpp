#include <algorithm>
#include <list>
#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "workloads/census.hpp"
#include "workloads/matching/channels.hpp"

namespace astra {
namespace {

/// A node of a rank.
struct RankNode {
  Rank rank = 0;
  std::uint32_t node = 0;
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
  using Meeting = std::map<Channels::Seat, std::list<RankNode>>;
  static constexpr std::uint32_t kDone = kNone;

  [[nodiscard]] const Program& program(Rank rank) const {
    return *workload_->programs[workload_->ranks[rank].program];
  }
  [[nodiscard]] const Node& node(RankNode at) const { return program(at.rank).nodes[at.node]; }
  [[nodiscard]] const std::vector<std::uint32_t>& waits(Rank rank) const {
    return waits_[channels_.class_of(rank)];
  }
  [[nodiscard]] std::uint32_t channel(RankNode at) const {
    return channels_.channel_of(at.rank, node(at));
  }
  [[nodiscard]] Terms terms(RankNode at) const;

  void arrive(RankNode at);
  void complete(RankNode at);

  [[nodiscard]] std::string describe(RankNode at) const;
  [[nodiscard]] Channels::End absentee(RankNode at) const;
  [[nodiscard]] RankNode blocker_of(RankNode unreached) const;
  [[noreturn]] void refuse_unmatched(RankNode at, Channels::End absent) const;

  const Workload* workload_;
  Channels channels_;
  /// By class and node: how many nodes it still waits for, or `kDone`.
  std::vector<std::vector<std::uint32_t>> waits_;
  std::vector<RankNode> ready_;
  std::map<Terms, Meeting> meetings_;
};

UntimedRun::Terms UntimedRun::terms(RankNode at) const {
  const Node& what = node(at);
  const bool is_collective = what.kind == NodeKind::collective;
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
    const RankNode at = ready_.back();
    ready_.pop_back();
    if (has_partner(node(at))) arrive(at);
    if (!has_partner(node(at)) || node(at).kind == NodeKind::send) complete(at);
  }
}

void UntimedRun::arrive(RankNode at) {
  const auto entry = meetings_.try_emplace(terms(at)).first;
  Meeting& meeting = entry->second;
  meeting[channels_.seat_of(at.rank, node(at))].push_back(at);
  if (meeting.size() < channels_.seat_count(channel(at))) return;
  for (auto& [seat, queue] : meeting) {
    if (node(queue.front()).kind != NodeKind::send) complete(queue.front());
    queue.pop_front();
  }
  std::erase_if(meeting, [](const auto& seat) { return seat.second.empty(); });
  if (meeting.empty()) meetings_.erase(entry);
}

void UntimedRun::complete(RankNode at) {
  std::vector<std::uint32_t>& counts = waits_[channels_.class_of(at.rank)];
  counts[at.node] = kDone;
  for (const std::uint32_t next : program(at.rank).dependencies.successors(at.node)) {
    if (--counts[next] == 0) ready_.push_back({at.rank, next});
  }
}

std::string UntimedRun::describe(RankNode at) const {
  const Node& what = node(at);
  const RankBinding& binding = workload_->ranks[at.rank];
  const std::string& name = program(at.rank).names[what.name];
  const std::string size = format_count(what.size.count);
  if (what.kind == NodeKind::collective) {
    const Group& group = workload_->groups[binding.groups[what.partner]];
    return fmt::format(
        R"("{}" ({} of {} bytes on "{}"{}))", name, name_of(what.collective, kCollectiveKinds),
        size, group.name,
        has_root(what.collective) ? fmt::format(", root {}", group.ranks[what.root]) : "");
  }
  const Peer& peer = binding.peers[what.partner];
  return fmt::format("\"{}\" ({} bytes {} rank {}, tag {})", name, size,
                     what.kind == NodeKind::send ? "to" : "from", peer.rank, peer.tag);
}

/// The first end that has not come to the meeting at which this node waits.
Channels::End UntimedRun::absentee(RankNode at) const {
  const Meeting& meeting = meetings_.at(terms(at));
  return *std::ranges::find_if(channels_.ends(channel(at)), [&](Channels::End end) {
    return !meeting.contains(channels_.seat_of(end));
  });
}

/// The node, ready but not done, that holds up one that was never reached.
RankNode UntimedRun::blocker_of(RankNode unreached) const {
  const std::vector<std::uint32_t>& counts = waits(unreached.rank);
  std::vector<std::uint32_t> held_by(counts.size(), kNone);
  for (std::uint32_t index = 0; index < counts.size(); ++index) {
    if (counts[index] == kDone) continue;
    for (const std::uint32_t next : program(unreached.rank).dependencies.successors(index)) {
      held_by[next] = index;
    }
  }
  while (counts[unreached.node] > 0) unreached.node = held_by[unreached.node];
  return unreached;
}

void UntimedRun::refuse_unmatched(RankNode at, Channels::End absent) const {
  const NodeKind kind = node(at).kind;
  std::string instead = kind == NodeKind::send      ? "never receives it"
                        : kind == NodeKind::receive ? "never sends it"
                                                    : "never issues it";
  for (const auto& [other_terms, meeting] : meetings_) {
    const auto other = meeting.find(channels_.seat_of(absent));
    if (other == meeting.end()) continue;
    instead = "has " + describe({absent.rank, other->second.front().node}) + " instead";
    break;
  }
  throw InputError{{workload_->source},
                   fmt::format("rank {} {} {}, but rank {} {}", at.rank,
                               kind == NodeKind::send ? "sends" : "waits in", describe(at),
                               absent.rank, instead),
                   kind == NodeKind::collective
                       ? "all members of a group must issue the same collectives, in one order"
                       : "a send and its receive must agree in ranks, tag and size"};
}

void UntimedRun::refuse_leftovers() const {
  if (meetings_.empty()) return;
  std::map<std::pair<Terms, Channels::Seat>, std::uint32_t> unreached;
  for (const Rank rank : channels_.representatives()) {
    for (std::uint32_t index = 0; index < waits(rank).size(); ++index) {
      const RankNode at{rank, index};
      const std::uint32_t count = waits(rank)[index];
      if (count == 0 || count == kDone || !has_partner(node(at))) continue;
      unreached.try_emplace({terms(at), channels_.seat_of(rank, node(at))}, index);
    }
  }

  // A partner that does not exist is the cause, wherever else ranks wait because of it.
  for (const auto& [wanted, meeting] : meetings_) {
    const RankNode at = meeting.begin()->second.front();
    for (const Channels::End end : channels_.ends(channel(at))) {
      const Channels::Seat seat = channels_.seat_of(end);
      if (!meeting.contains(seat) && !unreached.contains({wanted, seat})) refuse_unmatched(at, end);
    }
  }

  const auto awaited_by = [&](RankNode at) {
    const Channels::End end = absentee(at);
    return blocker_of({end.rank, unreached.at({terms(at), channels_.seat_of(end)})});
  };
  constexpr std::size_t kMostShown = 6;
  std::string chain;
  std::set<std::pair<Rank, std::uint32_t>> shown;
  RankNode at = awaited_by(meetings_.begin()->second.begin()->second.front());
  while (shown.size() < kMostShown && shown.emplace(at.rank, at.node).second) {
    const RankNode next = awaited_by(at);
    chain += fmt::format("\n  rank {} waits in {} for rank {}", at.rank, describe(at), next.rank);
    at = next;
  }
  throw InputError{
      {workload_->source},
      "deadlock:" + chain + (shown.contains({at.rank, at.node}) ? "" : "\n  and so on"),
      "make the ranks issue their collectives, sends and receives in one order"};
}

}  // namespace

void check_matching(const Workload& workload) {
  UntimedRun run{workload};
  run.play();
  run.refuse_leftovers();
}

}  // namespace astra
