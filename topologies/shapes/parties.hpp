#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

// When each sender has a message for each receiver, the load of a link is a count of senders times
// a count of receivers. These are the counts.

namespace astra::topologies {

/// A member that sends or receives for `count` NPUs.
struct Party {
  std::uint32_t member = 0;
  double count = 1;
};
/// Distinct members, in ascending order.
using Parties = std::span<const Party>;

[[nodiscard]] inline double count_of(Parties parties) {
  double count = 0;
  for (const Party& party : parties) count += party.count;
  return count;
}

/// The parties from member `first` to just before `last`.
[[nodiscard]] inline Parties parties_between(Parties parties, std::uint32_t first,
                                             std::uint32_t last) {
  return {std::ranges::lower_bound(parties, first, {}, &Party::member),
          std::ranges::lower_bound(parties, last, {}, &Party::member)};
}

/// Sorts the parties, and makes one party of those with the same member.
inline void merge_parties(std::vector<Party>& parties) {
  if (!std::ranges::is_sorted(parties, {}, &Party::member)) {
    std::ranges::sort(parties, {}, &Party::member);
  }
  std::size_t kept = 0;
  for (const Party party : parties) {
    if (kept > 0 && parties[kept - 1].member == party.member) {
      parties[kept - 1].count += party.count;
    } else {
      parties[kept++] = party;
    }
  }
  parties.resize(kept);
}

/// One party for each distinct `number_of(member)`.
[[nodiscard]] std::vector<Party> regrouped(Parties parties, const auto& number_of) {
  std::vector<Party> groups;
  groups.reserve(parties.size());
  for (const auto& [member, count] : parties) groups.push_back({number_of(member), count});
  merge_parties(groups);
  return groups;
}

/// Calls `visit(member, pairs)` for each of `own` that has `others` outside its member.
void for_each_with_others(Parties own, Parties others, const auto& visit) {
  const double all = count_of(others);
  auto same = others.begin();
  for (const auto& [member, count] : own) {
    while (same != others.end() && same->member < member) ++same;
    const double outside = all - (same != others.end() && same->member == member ? same->count : 0);
    if (outside != 0) visit(member, count * outside);
  }
}

/// Adds all pairs to each member m's link up, 2m, and its link down, 2m + 1. Returns how many of
/// those links a pair crosses: none, if there is no pair.
std::int64_t load_members_links(Parties senders, Parties receivers, auto& trail) {
  std::int64_t links = 0;
  for_each_with_others(senders, receivers, [&](std::uint32_t src, double pairs) {
    trail.add(2ULL * src, pairs);
    links = 2;
  });
  for_each_with_others(receivers, senders, [&](std::uint32_t dst, double pairs) {
    trail.add((2ULL * dst) + 1, pairs);
  });
  return links;
}

/// Calls `visit(member / size, parties)` for each run of parties that have that quotient in common.
void for_each_block(Parties parties, std::uint32_t size, const auto& visit) {
  while (!parties.empty()) {
    const std::uint32_t block = parties.front().member / size;
    const Parties run = parties_between(parties, block * size, (block + 1) * size);
    visit(block, run);
    parties = parties.subspan(run.size());
  }
}

}  // namespace astra::topologies
