#include "workloads/kineto/matching.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "astra_core/quantity.hpp"

namespace astra::workloads::kineto {
namespace {

/// Clocks of two hosts differ by less, so ranks that start further apart have not been compared.
constexpr Nanos kMostClockError = 1'000'000'000;
/// Calls that one rank's recording may have beyond another's at its start.
constexpr std::ptrdiff_t kMostLead = 4096;

class RankMatcher {
 public:
  RankMatcher(std::span<const RankDraft> drafts, std::uint32_t job_ranks, const GroupLists& listed)
      : drafts_{drafts}, job_ranks_{job_ranks}, listed_{listed} {}

  MatchedJob match() {
    for (std::uint32_t draft = 0; draft < drafts_.size(); ++draft) group_rank_calls(draft);
    for (Channel& channel : job_.channels) {
      if (is_whole() && channel.members.empty()) {
        guess_members(channel);
      } else if (has_all_group_ranks(channel) && !line_up(channel)) {
        refuse_disagreement(channel);
      }
    }
    std::erase_if(job_.channels,
                  [](const Channel& channel) { return channel.group_ranks.empty(); });
    align_clocks();
    job_.neighbours.assign(neighbours_.begin(), neighbours_.end());
    return std::move(job_);
  }

 private:
  /// What tells a channel from the others: a name, an ordinal among those alike, and members.
  using Key = std::tuple<std::string, std::uint32_t, std::vector<Rank>>;

  [[nodiscard]] bool is_whole() const { return drafts_.size() == job_ranks_; }
  [[nodiscard]] const CommCall& call(const Channel::GroupRank& group_rank,
                                     std::ptrdiff_t index) const {
    return drafts_[group_rank.draft].calls[group_rank.calls[static_cast<std::size_t>(index)]];
  }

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

  Channel::GroupRank& group_rank_in(const Key& key, const Channel& fresh, std::uint32_t draft) {
    const auto [entry, is_new] = numbers_.try_emplace(key, size32(job_.channels));
    if (is_new) job_.channels.push_back(fresh);
    std::vector<Channel::GroupRank>& group_ranks = job_.channels[entry->second].group_ranks;
    if (group_ranks.empty() || group_ranks.back().draft != draft) group_ranks.push_back({draft});
    return group_ranks.back();
  }

  void group_rank_calls(std::uint32_t number) {
    const RankDraft& draft = drafts_[number];
    std::vector<std::vector<Rank>> members;
    members.reserve(draft.groups.size());
    for (const GroupFacts& group : draft.groups) members.push_back(members_for(draft, group));
    std::vector<std::vector<std::uint32_t>> collectives(draft.groups.size());
    for (std::uint32_t index = 0; index < draft.calls.size(); ++index) {
      const CommCall& made = draft.calls[index];
      if (made.operation.verb == Verb::send || made.operation.verb == Verb::receive) {
        group_rank_message(number, index, members[made.group]);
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
        // Ranks that stand in for each other have groups of one shape, not of the same members.
        const auto tiling = tiling_of(members[group], job_ranks_);
        if (!tiling && !members[group].empty()) continue;
        likeness = tiling ? std::vector{tiling->size, tiling->stride} : std::vector<Rank>{};
      }
      if (name.empty()) ordinal = alike[likeness]++;
      const Channel fresh{
          .name = facts.name, .members = members[group], .axis = axis_described(facts.description)};
      group_rank_in(key, fresh, number).calls = std::move(collectives[group]);
    }
  }

  void group_rank_message(std::uint32_t number, std::uint32_t index,
                          const std::vector<Rank>& members) {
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
    group_rank_in({name, kNone, ends}, fresh, number).calls.push_back(index);
  }

  /// A channel that some member never used while it was recorded is dropped.
  bool has_all_group_ranks(Channel& channel) const {
    if (!is_whole()) {
      if (channel.group_ranks.size() == drafts_.size()) return true;
      // Kernels that were launched before the recording have no group, and prove nothing.
      const auto is_described = [&](std::uint32_t index) {
        return drafts_[channel.group_ranks[0].draft].calls[index].operation.verb != Verb::unknown;
      };
      if (std::ranges::any_of(channel.group_ranks[0].calls, is_described)) refuse_absence(channel);
    } else if (channel.group_ranks.size() == channel.members.size()) {
      std::map<Rank, Channel::GroupRank> by_rank;
      for (Channel::GroupRank& group_rank : channel.group_ranks)
        by_rank[group_rank.draft] = std::move(group_rank);
      std::ranges::transform(channel.members, channel.group_ranks.begin(),
                             [&](Rank rank) { return std::move(by_rank[rank]); });
      return true;
    }
    channel.group_ranks.clear();
    return false;
  }

  [[nodiscard]] static bool agree(const Channel& channel, const CommCall& one,
                                  const CommCall& other) {
    if (one.operation.verb == Verb::unknown || other.operation.verb == Verb::unknown) return true;
    if (!channel.is_pair && one.operation != other.operation) return false;
    const CollectiveKind kind = one.operation.kind;
    // Only the root of a gather or a scatter knows all of it.
    if (kind == CollectiveKind::all_to_all || kind == CollectiveKind::gather ||
        kind == CollectiveKind::scatter) {
      return true;
    }
    const auto first = size_of(one, channel.members.size());
    const auto second = size_of(other, channel.members.size());
    return !first || !second || first == second;
  }

  /// How many calls `seat` has ahead of the first of `lead`, since recordings start at different
  /// points. Of the shifts at which their calls agree, it is the one that brings them nearest in
  /// time.
  [[nodiscard]] std::optional<std::ptrdiff_t> shift_between(
      const Channel& channel, const Channel::GroupRank& lead,
      const Channel::GroupRank& group_rank) const {
    const std::ptrdiff_t leads = std::ssize(lead.calls);
    const std::ptrdiff_t own = std::ssize(group_rank.calls);
    const auto fits = [&](std::ptrdiff_t shift) {
      const std::ptrdiff_t first = std::max<std::ptrdiff_t>(0, -shift);
      const std::ptrdiff_t last = std::min(leads, own - shift);
      if (2 * (last - first) <= std::min(leads, own)) return false;
      for (std::ptrdiff_t index = first; index < last; ++index) {
        if (!agree(channel, call(lead, index), call(group_rank, index + shift))) return false;
      }
      return true;
    };
    if (const std::int64_t one = call(lead, 0).sequence, other = call(group_rank, 0).sequence;
        !channel.is_pair && one != kUnknown && other != kUnknown && fits(one - other)) {
      return one - other;
    }
    if (leads == own && fits(0)) return 0;
    std::vector<std::pair<Nanos, std::ptrdiff_t>> shifts;
    for (std::ptrdiff_t shift = 1 - std::min(leads, kMostLead); shift < std::min(own, kMostLead);
         ++shift) {
      const std::ptrdiff_t first = std::max<std::ptrdiff_t>(0, -shift);
      shifts.emplace_back(std::abs(call(lead, first).end - call(group_rank, first + shift).end),
                          shift);
    }
    std::ranges::sort(shifts);
    for (const auto& [distance, shift] : shifts) {
      if (fits(shift)) return shift;
    }
    return std::nullopt;
  }

  /// Leaves each seat the calls that all have. Returns false, and changes nothing, if they
  /// disagree.
  bool line_up(Channel& channel) const {
    std::vector<std::ptrdiff_t> shifts;
    std::ptrdiff_t first = 0;
    std::ptrdiff_t last = std::ssize(channel.group_ranks[0].calls);
    for (const Channel::GroupRank& group_rank : channel.group_ranks) {
      const auto shift = shift_between(channel, channel.group_ranks[0], group_rank);
      if (!shift) return false;
      shifts.push_back(*shift);
      first = std::max(first, -*shift);
      last = std::min(last, std::ssize(group_rank.calls) - *shift);
    }
    for (std::size_t group_rank = 0; first < last && group_rank < shifts.size(); ++group_rank) {
      std::vector<std::uint32_t>& calls = channel.group_ranks[group_rank].calls;
      calls = {calls.begin() + first + shifts[group_rank],
               calls.begin() + last + shifts[group_rank]};
    }
    if (first >= last) channel.group_ranks.clear();
    return true;
  }

  /// The members of a collective end together, so the usual difference of their ends is that of
  /// their clocks. One with a root may end early on some, and counts only if there is no other.
  [[nodiscard]] Nanos clock_lead(const Channel::GroupRank& one,
                                 const Channel::GroupRank& other) const {
    std::vector<Nanos> leads;
    for (const bool takes_rooted : {false, true}) {
      for (std::ptrdiff_t index = 0; index < std::ssize(one.calls); ++index) {
        if (has_root(call(one, index).operation.kind) != takes_rooted) continue;
        leads.push_back(call(one, index).end - call(other, index).end);
      }
      if (!leads.empty()) break;
    }
    const auto middle = leads.begin() + (std::ssize(leads) / 2);
    std::ranges::nth_element(leads, middle);
    return *middle;
  }

  /// Calls without a group were made on all ranks, if every rank made them and all were in them at
  /// once. Smaller groups that work side by side drift apart, and fail the second test.
  void guess_members(Channel& channel) const {
    if (channel.group_ranks.size() != job_ranks_ || !line_up(channel) ||
        channel.group_ranks.empty()) {
      channel.group_ranks.clear();
      return;
    }
    const Channel::GroupRank& lead = channel.group_ranks[0];
    std::vector<Interval> shared(lead.calls.size(), {INT64_MIN, INT64_MAX});
    for (const Channel::GroupRank& group_rank : channel.group_ranks) {
      const Nanos offset = clock_lead(lead, group_rank);
      for (std::ptrdiff_t index = 0; Interval & all : shared) {
        const CommCall& made = call(group_rank, index++);
        if (has_root(made.operation.kind)) continue;
        all = {std::max(all.start, made.start + offset), std::min(all.end, made.end + offset)};
      }
    }
    const auto is_apart = [](Interval all) { return all.start - kClockSlack > all.end; };
    if (10 * std::ranges::count_if(shared, is_apart) > std::ssize(shared)) {
      channel.group_ranks.clear();
      return;
    }
    channel.members.resize(job_ranks_);
    std::iota(channel.members.begin(), channel.members.end(), Rank{0});
    channel.is_guessed = true;
  }

  void align_clocks() {
    std::vector<std::vector<const Channel*>> used(drafts_.size());
    for (const bool pairs : {false, true}) {
      for (const Channel& channel : job_.channels) {
        if (channel.is_pair != pairs) continue;
        for (const Channel::GroupRank& group_rank : channel.group_ranks)
          used[group_rank.draft].push_back(&channel);
      }
    }
    std::vector<std::optional<Nanos>> offsets(drafts_.size());
    std::set<const Channel*> followed;
    for (std::uint32_t root = 0; root < drafts_.size(); ++root) {
      if (offsets[root]) continue;
      const Nanos lead = drafts_[0].span.start - drafts_[root].span.start;
      offsets[root] = std::abs(lead) > kMostClockError ? lead : 0;
      std::vector<std::uint32_t> known{root};
      for (std::size_t next = 0; next < known.size(); ++next) {
        const std::uint32_t draft = known[next];
        for (const Channel* channel : used[draft]) {
          if (!followed.insert(channel).second) continue;
          const auto& own =
              *std::ranges::find(channel->group_ranks, draft, &Channel::GroupRank::draft);
          for (const Channel::GroupRank& group_rank : channel->group_ranks) {
            if (offsets[group_rank.draft]) continue;
            offsets[group_rank.draft] = *offsets[draft] + clock_lead(own, group_rank);
            known.push_back(group_rank.draft);
          }
        }
      }
    }
    for (const auto& offset : offsets) job_.clock_offsets.push_back(*offset);
  }

  [[nodiscard]] std::string_view hint() const {
    return is_whole() ? "give the profiles of one run, recorded over the same steps"
                      : "the ranks that are missing cannot be told from these; give every rank's "
                        "file, or one file to stand for all";
  }

  [[nodiscard]] static std::string describe(const CommCall& made, std::size_t members) {
    const auto size = size_of(made, members);
    const CommFunction operation = made.operation;
    return fmt::format("{}{}",
                       operation.verb == Verb::collective
                           ? name_of(operation.kind, kCollectiveKinds)
                           : "a message",
                       size ? " of " + format_size(*size) : "");
  }

  [[noreturn]] void refuse_disagreement(const Channel& channel) const {
    const Channel::GroupRank& lead = channel.group_ranks[0];
    const Channel::GroupRank& group_rank = *std::ranges::find_if(
        channel.group_ranks,
        [&](const auto& other) { return !shift_between(channel, lead, other); });
    std::ptrdiff_t index = 0;
    while (agree(channel, call(lead, index), call(group_rank, index))) ++index;
    throw InputError{
        {drafts_[group_rank.draft].path},
        fmt::format("rank {} and rank {} disagree in call {} on group \"{}\": {}, and {}",
                    drafts_[lead.draft].rank, drafts_[group_rank.draft].rank, index + 1,
                    channel.name, describe(call(lead, index), channel.members.size()),
                    describe(call(group_rank, index), channel.members.size())),
        hint()};
  }

  [[noreturn]] void refuse_absence(const Channel& channel) const {
    std::uint32_t absent = 0;
    while (absent < channel.group_ranks.size() && channel.group_ranks[absent].draft == absent)
      ++absent;
    throw InputError{
        {drafts_[absent].path},
        fmt::format("rank {} has collectives on group \"{}\", and rank {} has none like them",
                    drafts_[channel.group_ranks[0].draft].rank, channel.name, drafts_[absent].rank),
        hint()};
  }

  std::span<const RankDraft> drafts_;
  std::uint32_t job_ranks_;
  const GroupLists& listed_;
  MatchedJob job_;
  std::map<Key, std::uint32_t> numbers_;
  std::set<std::pair<Rank, Rank>> neighbours_;
};

std::vector<Rank> strided_ranks(std::int64_t first, std::int64_t stride, std::int64_t size) {
  if (first < 0 || stride <= 0 || stride > kMaxNpus || size <= 0 ||
      first + (stride * (size - 1)) >= kMaxNpus) {
    return {};
  }
  std::vector<Rank> ranks(static_cast<std::size_t>(size));
  for (std::int64_t rank = first; Rank & member : ranks) {
    member = static_cast<Rank>(std::exchange(rank, rank + stride));
  }
  return ranks;
}

}  // namespace

MatchedJob match_ranks(std::span<const RankDraft> drafts, std::uint32_t job_ranks,
                       const GroupLists& listed) {
  return RankMatcher{drafts, job_ranks, listed}.match();
}

std::optional<Bytes> size_of(const CommCall& call, std::size_t members) {
  const Bytes input = call.input.value_or(Bytes{});
  const Bytes output = call.output.value_or(Bytes{});
  const auto shards = static_cast<std::int64_t>(std::max<std::size_t>(members, 1));
  if (call.operation.verb == Verb::unknown) return std::nullopt;
  if (call.operation == CommFunction{Verb::collective, CollectiveKind::barrier}) return Bytes{};
  if (!call.input && !call.output) return std::nullopt;
  switch (call.operation.kind) {
    case CollectiveKind::all_gather:
    case CollectiveKind::gather:
      return output > input ? output : input * shards;
    case CollectiveKind::scatter:
      return input > output ? input : output * shards;
    case CollectiveKind::all_to_all:
      return input;
    default:
      return std::max(input, output);
  }
}

std::optional<Tiling> tiling_of(std::span<const Rank> members, std::uint32_t ranks) {
  if (members.size() == ranks) return Tiling{ranks};
  if (members.size() < 2 || members[1] < members[0]) return std::nullopt;
  const Tiling tiling{size32(members), members[1] - members[0]};
  const auto is_uneven = [&](Rank one, Rank next) { return next - one != tiling.stride; };
  if (std::ranges::adjacent_find(members, is_uneven) != members.end() ||
      ranks % tiling.extent() != 0 || members[0] % tiling.extent() >= tiling.stride) {
    return std::nullopt;
  }
  return tiling;
}

std::vector<Rank> members_of(const GroupFacts& group, std::uint32_t job_ranks) {
  const std::vector<std::int64_t> listed = leading_numbers(group.ranks);
  const std::size_t dots = group.ranks.find("...");
  const bool is_sound = !listed.empty() && std::ranges::max(listed) < kMaxNpus &&
                        std::set(listed.begin(), listed.end()).size() == listed.size();
  if (is_sound && dots == std::string::npos) return {listed.begin(), listed.end()};
  // NCCL launches no kernel for one rank, so in a job of two every group is the whole job.
  if (group.size == job_ranks || job_ranks == 2) return strided_ranks(0, 1, job_ranks);
  if (!is_sound || listed.size() < 2) return strided_ranks(group.first, group.stride, group.size);
  std::vector<Rank> members = strided_ranks(listed[0], listed[1] - listed[0], group.size);
  const auto last = leading_numbers(std::string_view{group.ranks}.substr(dots + 3));
  if (members.size() < listed.size() ||
      !std::equal(listed.begin(), listed.end(), members.begin()) ||
      (!last.empty() && last.back() != members.back())) {
    return {};
  }
  return members;
}

}  // namespace astra::workloads::kineto
