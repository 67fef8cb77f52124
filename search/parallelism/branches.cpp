#include "search/parallelism/branches.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

namespace astra::parallelism {

bool Brancher::fits(const Choices& choices) const {
  return problem_.machine.npu.memory == Bytes{} ||
         memory_use(problem_.model, space_.plan(choices), problem_.machine.npu).peak() <=
             usable_memory_;
}

bool Brancher::fits_with_any_vpp(Choices choices) const {
  return std::ranges::any_of(space_.vpps(choices.split), [&](std::uint32_t vpp) {
    choices.vpp = vpp;
    return fits(choices);
  });
}

// What a branch leaves open has the value that needs least memory, so that a branch which does not
// fit as it stands has no plan that does.
std::vector<Branch> Brancher::grow(const Branch& branch) {
  using enum Branch::Step;
  const Split& split = branch.choices.split;
  Choices choices = branch.choices;
  std::vector<Branch> twigs;
  const auto add = [&](double bound, Branch::Step next) {
    twigs.push_back({std::max(bound, branch.bound), choices, next});
  };
  switch (branch.next) {
    case bound_compute: {
      double least = std::numeric_limits<double>::infinity();
      choices = space_.thriftiest(split, space_.vpps(split).front());
      for (const std::uint32_t micro_batch : space_.micro_batches(split)) {
        least =
            std::min(least, bounds_.compute({split, micro_batch, space_.recomputations().front()}));
      }
      add(least, choose_batching);
      break;
    }
    case choose_batching:
      if (!fits_with_any_vpp(choices)) break;
      for (const std::uint32_t micro_batch : space_.micro_batches(split)) {
        choices.micro_batch = micro_batch;
        for (const Recompute recompute : space_.recomputations()) {
          choices.recompute = recompute;
          add(std::ranges::min(bounds_.pipeline(choices)), bound_traffic);
        }
      }
      break;
    case bound_traffic:
      add(std::ranges::min(bounds_.pipeline_with_traffic(choices)), choose_vpp);
      break;
    case choose_vpp: {
      const std::vector<double> bounds = bounds_.pipeline_with_traffic(choices);
      for (std::size_t index = 0; index < bounds.size(); ++index) {
        choices.vpp = space_.vpps(split)[index];
        add(bounds[index], choose_zero);
      }
      break;
    }
    case choose_zero: {
      const std::vector<Zero> zeros = space_.zeros(split);
      for (const Zero zero : std::views::reverse(zeros)) {
        choices.zero = zero;
        if (!fits(choices)) break;
        add(bounds_.data_traffic(choices), bound_chain);
      }
      break;
    }
    case bound_chain:
      add(bounds_.longest_chain(choices), bound_links);
      break;
    case bound_links:
      add(bounds_.pipeline_traffic(choices), simulate);
      break;
    case simulate:
      break;
  }
  return twigs;
}

}  // namespace astra::parallelism
