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

  /// If a shift of the digit is a symmetry of the job, gives it, and narrows the slice by it.
  std::optional<Shift> accept(topologies::Digit digit) {
    if (digit.of(npu(0)) != 0 || slice_.size() % digit.radix != 0) return std::nullopt;
    const Shift shift{.digit = digit, .step = step_for(digit.stride)};
    if (shift.step == kNone) return std::nullopt;
    forget_images();
    std::vector<Rank> narrower;
    for (const Rank first : slice_) {
      if (digit.of(npu(first)) != 0) continue;
      for (std::uint32_t value = 0; value + 1 < digit.radix; ++value) {
        if (!maps_to_next(first + (value * shift.step), value, shift)) return std::nullopt;
      }
      narrower.push_back(first);
    }
    if (narrower.size() * digit.radix != slice_.size()) return std::nullopt;
    slice_ = std::move(narrower);
    return shift;
  }

 private:
  [[nodiscard]] std::uint32_t npu(Rank rank) const { return index_of(npus_[rank]); }

  /// The rank of the slice that lies `stride` NPUs after rank 0, or `kNone`.
  Rank step_for(std::uint32_t stride) {
    if (std::exchange(stride_, stride) != stride) {
      const auto found =
          std::ranges::find(slice_, npu(0) + stride, [&](Rank of) { return npu(of); });
      step_ = found == slice_.end() ? kNone : *found;
    }
    return step_;
  }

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
  std::uint32_t stride_ = 0;  ///< The last that was tried, and its step.
  Rank step_ = kNone;
  // The map of groups under the shift at hand, as far as it is known. It must be one to one.
  std::vector<std::uint32_t> image_;
  std::vector<bool> is_image_;
  std::vector<std::uint32_t> mapped_;  ///< The groups that have an image.
};

}  // namespace

void offer_digits(const topologies::Topology& topology,
                  const std::function<bool(topologies::Digit)>& accept) {
  const std::uint32_t npus = topology.npu_count();
  const std::vector<std::uint32_t> divisors = divisors_of(npus);
  std::uint32_t covered = 1;  // The accepted digits stay within blocks of this size.
  for (const std::uint32_t stride : divisors) {
    for (auto radix = divisors.rbegin(); *radix > 1 && stride % covered == 0; ++radix) {
      if (npus / stride % *radix != 0) continue;
      const topologies::Digit digit{.stride = stride, .radix = *radix};
      if (topology.repeats_along(digit) && accept(digit)) covered = stride * *radix;
    }
  }
}

std::vector<Shift> find_shifts(const topologies::Topology& topology,
                               const workloads::Workload& workload, std::span<const NpuId> npus) {
  std::vector<Shift> shifts;
  if (npus.empty()) return shifts;
  ShiftTest test{workload, npus};
  offer_digits(topology, [&](topologies::Digit digit) {
    const std::optional<Shift> shift = test.accept(digit);
    if (shift) shifts.push_back(*shift);
    return shift.has_value();
  });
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
