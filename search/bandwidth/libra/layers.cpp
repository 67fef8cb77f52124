#include "search/bandwidth/libra/layers.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "workloads/program_builder.hpp"

namespace astra::search::bandwidth {

using topologies::NetworkSpec;
using workloads::ProgramBuilder;

namespace {

constexpr std::size_t kWeightPass = 2;

double product_of(std::span<const std::uint32_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies{});
}

/// Builds the program that every rank runs. Its communicators are numbered by pass.
class LoopProgram {
 public:
  explicit LoopProgram(const Communicator& communicator) : communicator_{communicator} {}

  /// Adds one layer's operations, and returns those that end it.
  ProgramBuilder::After add(const Loop& loop, const LayerPasses& layer, double factor,
                            ProgramBuilder::After after) {
    factor *= loop.factor;
    if (loop.kind == Loop::Kind::part) return add_part(loop.part, layer, factor, after);
    ProgramBuilder::After ends;
    for (const Loop& term : loop.terms) {
      const ProgramBuilder::After more = add(term, layer, factor, after);
      if (loop.kind == Loop::Kind::sum) after = more;
      ends.insert(ends.end(), more.begin(), more.end());
    }
    std::ranges::sort(ends);
    ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
    return loop.kind == Loop::Kind::sum ? after : ends;
  }

  ProgramBuilder builder;

 private:
  ProgramBuilder::After add_part(std::size_t part, const LayerPasses& layer, double factor,
                                 const ProgramBuilder::After& after) {
    const auto number = static_cast<std::uint32_t>(part / 2);
    const LayerPass& pass = layer[number];
    const std::string_view name = kLayerParts[part].meaning;
    if (part % 2 == 0) {
      if (pass.compute == 0) return after;
      return {builder.compute(name, from_picoseconds(1e3 * factor * pass.compute), after)};
    }
    const double members = product_of(communicator_[number]);
    if (!pass.collective || pass.bytes == 0 || members == 1) return after;
    const double size = std::ceil(factor * pass.bytes *
                                  (pass.collective == CollectiveKind::all_gather ? members : 1));
    if (size >= 0x1p63) throw_size_overflow();
    return {builder.collective(name, *pass.collective, Bytes{static_cast<std::int64_t>(size)},
                               number, after)};
  }

  const Communicator& communicator_;
};

/// The lowest rank in the same group as `rank`.
Rank leader_of(Rank rank, std::span<const std::uint32_t> groups, bool spread,
               const NetworkSpec& network) {
  Rank leader = 0;
  std::uint32_t stride = 1;
  for (std::size_t dimension = 0; dimension < groups.size(); ++dimension) {
    const std::uint32_t size = network.dimensions[dimension].size;
    const std::uint32_t place = rank / stride % size;
    const std::uint32_t members = groups[dimension];
    const std::uint32_t count = (size + members - 1) / members;
    leader += stride * (spread ? place % count : place - (place % members));
    stride *= size;
  }
  return leader;
}

}  // namespace

std::vector<double> bytes_by_dimension(CollectiveKind kind, double bytes,
                                       std::span<const std::uint32_t> groups,
                                       const NetworkSpec& network) {
  std::vector<double> sent(groups.size());
  for (std::size_t at = 0; at < groups.size(); ++at) {
    const double members = groups[at];
    if (members == 1) continue;
    const double outside = product_of(groups.subspan(at + 1));
    const double held = bytes / product_of(groups.first(at));
    const topologies::DimensionSpec& dimension = network.dimensions[at];
    if (kind == CollectiveKind::all_gather) {
      sent[at] = bytes * (members - 1) * outside;
    } else if (kind == CollectiveKind::all_to_all) {
      sent[at] = bytes * (members - 1) / members;
    } else if (kind == CollectiveKind::reduce_scatter) {
      sent[at] = held * (members - 1) / members;
    } else if (dimension.in_network_reduction && topologies::can_reduce(dimension.shape)) {
      // Every block goes up to be summed, and the NPU's own once more to be copied. A pair does
      // better without the switch.
      sent[at] = held * std::min(members + 1, 2 * (members - 1)) / members;
    } else {
      sent[at] = 2 * held * (members - 1) / members;
    }
  }
  return sent;
}

std::vector<Amount> amounts_of(const LayerPasses& layer, const Communicator& communicator,
                               const NetworkSpec& network) {
  std::vector<Amount> amounts(kLayerParts.size());
  for (std::size_t number = 0; number < kPasses; ++number) {
    const LayerPass& pass = layer[number];
    amounts[2 * number].compute = pass.compute;
    if (!pass.collective) continue;
    amounts[(2 * number) + 1].transfers = {
        bytes_by_dimension(*pass.collective, pass.bytes, communicator[number], network)};
  }
  return amounts;
}

workloads::Workload workload_of(std::span<const LayerPasses> layers,
                                const Communicator& communicator, const Loop& loop,
                                const NetworkSpec& network, const std::string& source) {
  LoopProgram program{communicator};
  ProgramBuilder::After ends;
  for (const LayerPasses& layer : layers) ends = program.add(loop, layer, 1, std::move(ends));

  workloads::Workload workload{
      source, {std::make_shared<const workloads::Program>(program.builder.finish())}};
  std::uint32_t npus = 1;
  for (const topologies::DimensionSpec& dimension : network.dimensions) npus *= dimension.size;
  workload.ranks.resize(npus);
  for (const std::uint32_t pass : program.builder.binding().groups) {
    for (Rank rank = 0; rank < npus; ++rank) {
      const Rank leader = leader_of(rank, communicator[pass], pass == kWeightPass, network);
      const std::uint32_t group =
          leader == rank ? size32(workload.groups) : workload.ranks[leader].groups.back();
      if (leader == rank) {
        workload.groups.push_back(
            {fmt::format("{} {}", kLayerParts[(2 * pass) + 1].meaning, rank), {}, true});
      }
      workload.groups[group].ranks.push_back(rank);
      workload.ranks[rank].groups.push_back(group);
    }
  }
  return workload;
}

}  // namespace astra::search::bandwidth
