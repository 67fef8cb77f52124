#include "workloads/grid_groups.hpp"

#include <numeric>

#include <fmt/core.h>

namespace astra::workloads {

GridGroups::GridGroups(std::vector<Group>& groups, std::uint32_t ranks,
                       std::vector<std::uint32_t> sides)
    : groups_{&groups}, ranks_{ranks}, sides_{std::move(sides)} {
  if (sides_.empty()) sides_.push_back(1);
  const std::uint32_t inner =
      std::accumulate(sides_.begin(), sides_.end() - 1, 1U, std::multiplies{});
  sides_.back() = (ranks + inner - 1) / inner;
}

std::uint32_t GridGroups::all() {
  if (all_ == kNone) {
    all_ = size32(*groups_);
    Group& group = groups_->emplace_back(Group{"all ranks", std::vector<Rank>(ranks_), true});
    std::iota(group.ranks.begin(), group.ranks.end(), Rank{0});
  }
  return all_;
}

std::uint32_t GridGroups::along(Rank rank, std::uint32_t side_bits) {
  // A side of one changes nothing, and must not tell equal groups apart.
  std::uint32_t spanned = 0;
  bool spans_all = true;
  Rank first = rank;
  for (std::uint32_t side = 0, stride = 1; side < sides_.size(); stride *= sides_[side++]) {
    if (sides_[side] == 1) continue;
    if (side < 32 && (side_bits >> side & 1U) != 0) {
      spanned |= 1U << side;
      first -= rank / stride % sides_[side] * stride;
    } else {
      spans_all = false;
    }
  }
  if (spans_all) return all();
  const auto [entry, is_new] = by_sides_.try_emplace({spanned, first}, size32(*groups_));
  if (!is_new) return entry->second;

  std::vector<Rank> members{first};
  std::string dimensions;
  for (std::uint32_t side = 0, stride = 1; side < sides_.size(); stride *= sides_[side++]) {
    if (side >= 32 || (spanned >> side & 1U) == 0) continue;
    dimensions += fmt::format("{}{}", dimensions.empty() ? "" : "+", side);
    const std::size_t below = members.size();
    for (std::uint32_t step = 1; step < sides_[side]; ++step) {
      for (std::size_t member = 0; member < below; ++member) {
        const Rank next = members[member] + (step * stride);
        if (next < ranks_) members.push_back(next);
      }
    }
  }
  groups_->push_back({spanned == 0 ? fmt::format("rank {} alone", first)
                                   : fmt::format("dimension {} from rank {}", dimensions, first),
                      std::move(members), true});
  return entry->second;
}

std::uint32_t GridGroups::strided(Rank rank, std::uint32_t size, std::uint32_t stride,
                                  std::string_view label) {
  const Rank first = rank - (rank / stride % size * stride);
  const auto [entry, is_new] =
      by_stride_.try_emplace({first, size, stride, std::string{label}}, size32(*groups_));
  if (is_new) {
    Group group{size == ranks_ ? std::string{label} : fmt::format("{} from rank {}", label, first),
                std::vector<Rank>(size), true};
    for (std::uint32_t member = 0; member < size; ++member) {
      group.ranks[member] = first + (member * stride);
    }
    groups_->push_back(std::move(group));
  }
  return entry->second;
}

}  // namespace astra::workloads
