#include "simulation/lowering/shifts.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

namespace astra::simulation {
namespace {

/// In ascending order.
std::vector<std::uint32_t> divisors_of(std::uint32_t number) {
  std::vector<std::uint32_t> divisors;
  for (std::uint32_t divisor = 1; divisor <= number / divisor; ++divisor) {
    if (number % divisor != 0) continue;
    divisors.push_back(divisor);
    if (divisor != number / divisor) divisors.push_back(number / divisor);
  }
  std::ranges::sort(divisors);
  return divisors;
}

/// Tests one digit after another. Shifts commute, so each is tested only on the slice that those
/// before it leave: the ranks in which their digits are zero.
class ShiftTest {
 public:
  ShiftTest(const workloads::Workload& workload, std::span<const NpuId> npus)
      : workload_{workload},
        npus_{npus},
        slice_(npus.size()),
        image_(workload.groups.size(), kNone),
        is_image_(workload.groups.size()) {
    std::iota(slice_.begin(), slice_.end(), 0U);
  }

  /// The rank that lies `stride` NPUs after rank 0, if the slice has one.
  [[nodiscard]] std::optional<Rank> step_for(std::uint32_t stride) const {
    const auto found = std::ranges::find(slice_, npu(0) + stride, [&](Rank of) { return npu(of); });
    return found == slice_.end() ? std::nullopt : std::optional{*found};
  }

  /// If the shift is a symmetry of the job, narrows the slice by it.
  bool accept(const Shift& shift) {
    const std::uint32_t radix = shift.digit.radix;
    if (shift.digit.of(npu(0)) != 0 || slice_.size() % radix != 0) return false;
    forget_images();
    std::vector<Rank> narrower;
    for (const Rank first : slice_) {
      if (shift.digit.of(npu(first)) != 0) continue;
      for (std::uint32_t value = 0; value + 1 < radix; ++value) {
        if (!maps_to_next(first + (value * shift.step), value, shift)) return false;
      }
      narrower.push_back(first);
    }
    if (narrower.size() * radix != slice_.size()) return false;
    slice_ = std::move(narrower);
    return true;
  }

 private:
  [[nodiscard]] std::uint32_t npu(Rank rank) const { return index_of(npus_[rank]); }

  void forget_images() {
    for (const std::uint32_t group : mapped_)
      is_image_[std::exchange(image_[group], kNone)] = false;
    mapped_.clear();
  }

  /// Whether a rank, whose digit has this value, does what the rank with the next value does.
  bool maps_to_next(Rank rank, std::uint32_t value, const Shift& shift) {
    const Rank next = rank + shift.step;
    if (next >= npus_.size() || npu(next) != npu(rank) + shift.digit.stride) return false;
    const auto moves_along = [&](Rank before, Rank after) {
      return after == before + shift.step && shift.digit.of(npu(before)) == value;
    };
    const auto peers_agree = [&](const workloads::Peer& before, const workloads::Peer& after) {
      return before.tag == after.tag && moves_along(before.rank, after.rank);
    };
    const auto groups_agree = [&](std::uint32_t before, std::uint32_t after) {
      if (image_[before] != kNone || is_image_[after]) return image_[before] == after;
      image_[before] = after;
      is_image_[after] = true;
      mapped_.push_back(before);
      const workloads::Group& from = workload_.groups[before];
      const workloads::Group& to = workload_.groups[after];
      return before == after || (from.follows_dimensions == to.follows_dimensions &&
                                 std::ranges::equal(from.ranks, to.ranks, moves_along));
    };
    const workloads::RankBinding& own = workload_.ranks[rank];
    const workloads::RankBinding& other = workload_.ranks[next];
    return own.program == other.program &&
           std::ranges::equal(own.peers, other.peers, peers_agree) &&
           std::ranges::equal(own.groups, other.groups, groups_agree);
  }

  const workloads::Workload& workload_;
  std::span<const NpuId> npus_;
  std::vector<Rank> slice_;
  // The map of groups under the shift at hand, as far as it is known. It must be one to one.
  std::vector<std::uint32_t> image_;
  std::vector<bool> is_image_;
  std::vector<std::uint32_t> mapped_;  ///< The groups that have an image.
};

}  // namespace

// From the lowest stride up, each takes the largest radix that holds.
std::vector<Shift> find_shifts(const topologies::Topology& topology,
                               const workloads::Workload& workload, std::span<const NpuId> npus) {
  std::vector<Shift> shifts;
  if (npus.empty()) return shifts;
  const std::uint32_t count = topology.npu_count();
  const std::vector<std::uint32_t> divisors = divisors_of(count);
  ShiftTest test{workload, npus};
  std::uint32_t covered = 1;  // The digits so far stay within blocks of this size.
  for (const std::uint32_t stride : divisors) {
    if (stride % covered != 0) continue;
    const std::optional<Rank> step = test.step_for(stride);
    for (auto radix = divisors.rbegin(); step && *radix > 1; ++radix) {
      if (count / stride % *radix != 0) continue;
      const Shift shift{.digit = {.stride = stride, .radix = *radix}, .step = *step};
      if (!topology.repeats_along(shift.digit) || !test.accept(shift)) continue;
      shifts.push_back(shift);
      covered = stride * *radix;
      break;
    }
  }
  return shifts;
}

std::vector<Shift> shifts_within(std::span<const Shift> shifts, const workloads::Group& group,
                                 std::span<const NpuId> npus) {
  std::vector<Shift> within;
  for (const Shift& shift : shifts) {
    const auto value = [&](Rank rank) { return shift.digit.of(index_of(npus[rank])); };
    const std::uint32_t first = value(group.ranks.front());
    if (std::ranges::any_of(group.ranks, [&](Rank rank) { return value(rank) != first; })) {
      within.push_back(shift);
    }
  }
  return within;
}

std::uint32_t orbit_size(std::span<const Shift> shifts) {
  std::uint32_t size = 1;
  for (const Shift& shift : shifts) size *= shift.digit.radix;
  return size;
}

}  // namespace astra::simulation
