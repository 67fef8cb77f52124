#include "workloads/kineto/matching.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "workloads/kineto/clocks.hpp"
#include "workloads/kineto/group_members.hpp"
#include "workloads/kineto/line_up.hpp"

namespace astra::workloads::kineto {
namespace {

class RankMatcher {
 public:
  RankMatcher(std::span<const RankDraft> drafts, std::uint32_t job_ranks, const GroupLists& listed)
      : drafts_{drafts}, job_ranks_{job_ranks}, listed_{listed} {}

  MatchedJob match() {
    for (std::uint32_t draft = 0; draft < drafts_.size(); ++draft) sort_calls(draft);
    for (Channel& channel : job_.channels) {
      if (is_whole() && channel.members.empty()) {
        guess_members(channel);
      } else if (has_all_participants(channel) && !line_up(drafts_, channel)) {
        refuse_disagreement(drafts_, channel, hint());
      }
    }
    std::erase_if(job_.channels,
                  [](const Channel& channel) { return channel.participants.empty(); });
    job_.clock_offsets = clock_offsets(drafts_, job_.channels);
    job_.neighbours.assign(neighbours_.begin(), neighbours_.end());
    return std::move(job_);
  }

 private:
  /// What tells a channel from the others: a name, an ordinal among those alike, and members.
  using Key = std::tuple<std::string, std::uint32_t, std::vector<Rank>>;

  [[nodiscard]] bool is_whole() const { return drafts_.size() == job_ranks_; }
  [[nodiscard]] std::vector<Rank> members_for(const RankDraft& draft,
                                              const GroupFacts& group) const {
    const auto listed = listed_.find(group.name);
    const bool is_listed = listed != listed_.end();
    std::vector<Rank> members = is_listed ? listed->second.ranks : members_of(group, job_ranks_);
    if (members.empty() ||
        (std::ranges::max(members) < job_ranks_ && std::ranges::count(members, draft.rank) == 1)) {
      return members;
    }
    throw InputError{is_listed ? listed->second.where : Location{draft.path},
                     fmt::format("rank {} of {} communicates on group \"{}\", which {}", draft.rank,
                                 job_ranks_, group.name,
                                 std::ranges::max(members) < job_ranks_ ? "does not list it"
                                                                        : "lists higher ranks"),
                     "check that all the files, and any --groups, are of one run"};
  }

  Channel::Participant& participant_in(const Key& key, const Channel& fresh, std::uint32_t draft) {
    const auto [entry, is_new] = numbers_.try_emplace(key, size32(job_.channels));
    if (is_new) job_.channels.push_back(fresh);
    std::vector<Channel::Participant>& participants = job_.channels[entry->second].participants;
    if (participants.empty() || participants.back().draft != draft) participants.push_back({draft});
    return participants.back();
  }

  void sort_calls(std::uint32_t number) {
    const RankDraft& draft = drafts_[number];
    std::vector<std::vector<Rank>> members;
    members.reserve(draft.groups.size());
    for (const GroupFacts& group : draft.groups) members.push_back(members_for(draft, group));
    std::vector<std::vector<std::uint32_t>> collectives(draft.groups.size());
    for (std::uint32_t index = 0; index < draft.calls.size(); ++index) {
      const CommCall& made = draft.calls[index];
      if (made.operation.verb == Verb::send || made.operation.verb == Verb::receive) {
        add_message(number, index, members[made.group]);
      } else {
        collectives[made.group].push_back(index);
      }
    }
    std::map<std::vector<Rank>, std::uint32_t> alike;
    for (std::size_t group = 0; group < draft.groups.size(); ++group) {
      if (collectives[group].empty() || members[group].size() == 1) continue;
      const GroupFacts& facts = draft.groups[group];
      Key key{is_whole() && is_named(facts) ? facts.name : "", 0, members[group]};
      auto& [name, ordinal, likeness] = key;
      if (!is_whole()) {
        // Ranks that copy each other have groups of one shape, and not of the same members.
        const auto tiling = tiling_of(members[group], job_ranks_);
        if (!tiling && !members[group].empty()) continue;
        likeness = tiling ? std::vector{tiling->size, tiling->stride} : std::vector<Rank>{};
      }
      if (name.empty()) ordinal = alike[likeness]++;
      const Channel fresh{
          .name = facts.name, .members = members[group], .axis = axis_described(facts.description)};
      participant_in(key, fresh, number).calls = std::move(collectives[group]);
    }
  }

  void add_message(std::uint32_t number, std::uint32_t index, const std::vector<Rank>& members) {
    const RankDraft& draft = drafts_[number];
    const CommCall& made = draft.calls[index];
    std::int64_t peer = made.peer;
    if (peer == kUnknown && members.size() == 2) peer = members[members[0] == draft.rank ? 1 : 0];
    if (peer == kUnknown && made.rank != kUnknown && made.rank < std::ssize(members)) {
      peer = members[static_cast<std::size_t>(made.rank)];
    }
    if (peer == kUnknown || peer == draft.rank || peer >= job_ranks_) return;
    std::vector<Rank> ends{draft.rank, static_cast<Rank>(peer)};
    if (made.operation.verb == Verb::receive) std::swap(ends[0], ends[1]);
    neighbours_.emplace(ends[0], ends[1]);
    if (!is_whole()) return;
    const GroupFacts& facts = draft.groups[made.group];
    const std::string name = is_named(facts) ? facts.name : "";
    const Channel fresh{
        .name = name, .members = ends, .is_pair = true, .axis = axis_described(facts.description)};
    participant_in({name, kNone, ends}, fresh, number).calls.push_back(index);
  }

  /// A channel that some member never used while it was recorded is dropped.
  bool has_all_participants(Channel& channel) const {
    if (!is_whole()) {
      if (channel.participants.size() == drafts_.size()) return true;
      // Kernels that were launched before the recording have no group, and prove nothing.
      const auto is_described = [&](std::uint32_t index) {
        return drafts_[channel.participants[0].draft].calls[index].operation.verb != Verb::unknown;
      };
      if (std::ranges::any_of(channel.participants[0].calls, is_described)) refuse_absence(channel);
    } else if (channel.participants.size() == channel.members.size()) {
      std::map<Rank, Channel::Participant> by_rank;
      for (Channel::Participant& participant : channel.participants)
        by_rank[participant.draft] = std::move(participant);
      std::ranges::transform(channel.members, channel.participants.begin(),
                             [&](Rank rank) { return std::move(by_rank[rank]); });
      return true;
    }
    channel.participants.clear();
    return false;
  }

  /// Calls without a group were made on all ranks, if every rank made them and all were in them at
  /// once. Smaller groups that work side by side drift apart, and fail the second test.
  void guess_members(Channel& channel) const {
    if (channel.participants.size() != job_ranks_ || !line_up(drafts_, channel) ||
        channel.participants.empty()) {
      channel.participants.clear();
      return;
    }
    const Channel::Participant& lead = channel.participants[0];
    std::vector<Interval> shared(lead.calls.size(), {INT64_MIN, INT64_MAX});
    for (const Channel::Participant& participant : channel.participants) {
      const Nanos offset = clock_lead(drafts_, lead, participant);
      for (std::ptrdiff_t index = 0; Interval & all : shared) {
        const CommCall& made = participant.call(drafts_, index++);
        if (has_root(made.operation.kind)) continue;
        all = {std::max(all.start, made.start + offset), std::min(all.end, made.end + offset)};
      }
    }
    const auto is_apart = [](Interval all) { return all.start - kClockSlack > all.end; };
    if (10 * std::ranges::count_if(shared, is_apart) > std::ssize(shared)) {
      channel.participants.clear();
      return;
    }
    channel.members.resize(job_ranks_);
    std::iota(channel.members.begin(), channel.members.end(), Rank{0});
    channel.is_guessed = true;
  }

  [[nodiscard]] std::string_view hint() const {
    return is_whole() ? "give the profiles of one run, recorded over the same steps"
                      : "the ranks that are missing cannot be told from these; give every rank's "
                        "file, or one file to stand for all";
  }

  [[noreturn]] void refuse_absence(const Channel& channel) const {
    std::uint32_t absent = 0;
    while (absent < channel.participants.size() && channel.participants[absent].draft == absent)
      ++absent;
    throw InputError{
        {drafts_[absent].path},
        fmt::format("rank {} has collectives on group \"{}\", and rank {} has none like them",
                    drafts_[channel.participants[0].draft].rank, channel.name,
                    drafts_[absent].rank),
        hint()};
  }

  std::span<const RankDraft> drafts_;
  std::uint32_t job_ranks_;
  const GroupLists& listed_;
  MatchedJob job_;
  std::map<Key, std::uint32_t> numbers_;
  std::set<std::pair<Rank, Rank>> neighbours_;
};

}  // namespace

MatchedJob match_ranks(std::span<const RankDraft> drafts, std::uint32_t job_ranks,
                       const GroupLists& listed) {
  return RankMatcher{drafts, job_ranks, listed}.match();
}

}  // namespace astra::workloads::kineto
