#include "simulation/lowering/placement.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "astra_core/hash.hpp"
#include "astra_core/io/csv.hpp"
#include "simulation/settings/files/wrong_file.hpp"
#include "workloads/transformer/step/rank_layout.hpp"

namespace astra::simulation {

using topologies::Shape;
using workloads::Partner;
using workloads::Plan;

namespace {

enum class Order : std::uint8_t {
  packed,  ///< Neighbouring ranks are neighbours in the innermost dimension.
  spread,  ///< They are neighbours in the outermost.
  random,
};

constexpr auto kOrders = std::to_array<Named<Order>>({
    {"packed", Order::packed},
    {"spread", Order::spread},
    {"random", Order::random},
});

constexpr std::array kTreeShapes{Shape::switched, Shape::fat_tree, Shape::rail_optimized,
                                 Shape::rail_only};

/// The order that the job's placement names, or nothing if it names a file.
std::optional<Order> order_of(const Job& job) {
  for (const auto& [name, order] : kOrders) {
    if (same_name(name, job.placement)) return order;
  }
  std::error_code ignored;
  if (std::filesystem::exists(job.placement, ignored) ||
      job.placement.find_first_of("./") != std::string::npos) {
    return std::nullopt;
  }
  return parse_choice({job.placement, "--placement", {}}, kOrders);
}

std::uint64_t place_in(Order order, const topologies::Topology& topology, std::uint64_t seed,
                       NpuId npu) {
  if (order == Order::random) return mix(mix(seed, index_of(order)), index_of(npu));
  std::uint64_t place = 0;
  for (const topologies::Axis& axis : topology.axes()) {
    place = (place * axis.size) + (index_of(npu) / axis.stride % axis.size);
  }
  return place;
}

std::vector<NpuId> read_placement(const std::string& path, std::uint32_t ranks,
                                  std::vector<bool> taken) {
  constexpr std::array<std::string_view, 2> kColumns{"rank", "npu"};
  const CsvTable table{read_text_of_kind(path, FileKind::placement), path, kColumns};
  if (table.row_count() != ranks) {
    throw InputError{
        {path},
        fmt::format("it places {} ranks, and the job has {}", table.row_count(), ranks),
        "give one row \"rank,npu\" for each rank"};
  }
  std::vector<NpuId> npus(ranks, NpuId{kNone});
  for (std::size_t row = 0; row < ranks; ++row) {
    const Field rank_field = table.field(row, table.column("rank"));
    const Field npu_field = table.field(row, table.column("npu"));
    const auto rank = static_cast<Rank>(parse_integer(rank_field, 0, ranks - 1));
    const auto npu = static_cast<std::uint32_t>(parse_integer(npu_field, 0, std::ssize(taken) - 1));
    if (npus[rank] != NpuId{kNone}) rank_field.refuse("is placed twice", "give each rank one row");
    if (taken[npu])
      npu_field.refuse("already has a rank", "give each rank of each job its own NPU");
    taken[npu] = true;
    npus[rank] = NpuId{npu};
  }
  return npus;
}

}  // namespace

Placer::Placer(const topologies::Topology& topology, std::uint64_t seed, std::uint32_t npus)
    : topology_{topology},
      seed_{seed},
      domain_{topologies::npus_per_node(topology.axes())},
      taken_(topology.npu_count()),
      free_in_(topology.npu_count() / domain_, domain_),
      domains_by_free_{{domain_, size32(free_in_)}},
      free_{topology.npu_count()},
      spare_{npus == 0 || npus > free_ ? 0 : free_ - npus} {}

std::uint32_t Placer::npus_for(const Job& job) const {
  if (free_ == 0 || (job.npus == 0 && free_ <= spare_)) {
    throw InputError{{job.workload.path},
                     "the jobs before this one leave no NPU free",
                     "give the first job fewer with --job-npus, or use a larger cluster"};
  }
  return job.npus == 0 ? free_ - spare_ : job.npus;
}

std::vector<NpuId> Placer::place(const Job& job, std::uint32_t ranks) {
  return take(propose(job, {.ranks = ranks}));
}

std::vector<NpuId> Placer::place(const Job& job, const workloads::Workload& workload) {
  return take(propose(job, spans_of(workload)));
}

std::vector<NpuId> Placer::place(const Job& job, const Plan& plan, Warnings& warnings) {
  const GroupSpans spans = spans_of(plan);
  std::vector<NpuId> npus = propose(job, spans);
  if (order_of(job) == Order::packed && !keeps_groups(job, plan)) {
    const std::uint32_t run = domain_ / spans.block(domain_) * spans.block(domain_);
    warnings.add(
        WarningCode::suspect,
        fmt::format(
            "some tensor, context or expert groups straddle two {} domains of {} NPUs, which slows "
            "them; {} free domains, with {} ranks in each, would keep them whole",
            topology_.axes().front().name, domain_, format_count(((spans.ranks - 1) / run) + 1),
            run));
  }
  return take(std::move(npus));
}

void Placer::locate(const Job& job, Plan& plan) const {
  plan.expert_node_ranks = 0;
  if (plan.ep == 1) return;
  const Layout layout = layout_of(job, plan);
  for (plan.expert_node_ranks = plan.ep; plan.expert_node_ranks > 1; --plan.expert_node_ranks) {
    if (plan.ep % plan.expert_node_ranks == 0 && keeps(layout, plan, Partner::expert_node_group)) {
      return;
    }
  }
}

bool Placer::keeps_groups(const Job& job, const Plan& plan) const {
  const Layout layout = layout_of(job, plan);
  const std::uint32_t block = spans_of(plan).block(domain_);
  const workloads::RankLayout ranks{plan};
  return std::ranges::all_of(kTightGroups, [&](Partner group) {
    return block % ranks.span(group) != 0 || keeps(layout, plan, group);
  });
}

std::vector<std::uint32_t> Placer::ranks_by_domain(std::span<const NpuId> npus) const {
  std::vector<std::uint32_t> ranks(free_in_.size());
  for (const NpuId npu : npus) ++ranks[index_of(npu) / domain_];
  std::erase(ranks, 0U);
  return ranks;
}

topologies::NetworkSpec Placer::network_in_use(topologies::NetworkSpec network) const {
  auto members = size32(free_in_);  // The domains in one member of the dimension.
  for (topologies::DimensionSpec& dimension :
       network.dimensions | std::views::drop(1) | std::views::reverse) {
    // A ring, a mesh or a graph needs its idle members too, which carry the others' traffic.
    if (std::ranges::count(kTreeShapes, dimension.shape) == 0) break;
    members /= dimension.size;
    dimension.size = 0;
    for (auto first = free_in_.begin(); first != free_in_.end(); first += members) {
      if (*std::min_element(first, first + members) < domain_) ++dimension.size;
    }
    if (dimension.size > 1) break;
  }
  return network;
}

Placer::Layout Placer::layout_of(const Job& job, const Plan& plan) const {
  const GroupSpans spans = spans_of(plan);
  if (free_ == taken_.size() && order_of(job) == Order::packed) {
    return {.run = choose_run(spans, domain_, domains_by_free_)};
  }
  return {.npus = propose(job, spans)};
}

bool Placer::keeps(const Layout& layout, const Plan& plan, Partner group) const {
  const workloads::RankLayout ranks{plan};
  if (layout.npus.empty()) return plan.ranks() <= layout.run || layout.run % ranks.span(group) == 0;
  const auto domain_of = [&](Rank rank) { return index_of(layout.npus[rank]) / domain_; };
  for (Rank rank = 0; rank < plan.ranks(); ++rank) {
    if (domain_of(rank) != domain_of(ranks.leader(rank, group))) return false;
  }
  return true;
}

std::vector<NpuId> Placer::propose(const Job& job, const GroupSpans& spans) const {
  const std::uint32_t ranks = spans.ranks;
  if (ranks > free_) {
    throw InputError{{job.workload.path},
                     fmt::format("the workload has {} ranks, and the network has {} NPUs{}",
                                 format_count(ranks), format_count(free_),
                                 free_ < taken_.size() ? " that other jobs leave free" : ""),
                     free_ < taken_.size()
                         ? "use a larger network, or give the first job fewer with --job-npus"
                         : "use a larger network, or size this one with --npus"};
  }
  const std::optional<Order> order = order_of(job);
  if (!order) return read_placement(job.placement, ranks, taken_);
  if (order == Order::packed) {
    return pack(ranks, choose_run(spans, domain_, domains_by_free_), free_in_, taken_);
  }
  std::vector<std::pair<std::uint64_t, NpuId>> places;
  places.reserve(free_);
  for (std::uint32_t npu = 0; npu < taken_.size(); ++npu) {
    if (!taken_[npu])
      places.emplace_back(place_in(*order, topology_, seed_, NpuId{npu}), NpuId{npu});
  }
  std::ranges::sort(places);
  std::vector<NpuId> npus(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) npus[rank] = places[rank].second;
  return npus;
}

std::vector<NpuId> Placer::take(std::vector<NpuId> npus) {
  for (const NpuId npu : npus) {
    taken_[index_of(npu)] = true;
    --free_in_[index_of(npu) / domain_];
  }
  free_ -= size32(npus);
  domains_by_free_.clear();
  for (const std::uint32_t free : free_in_) ++domains_by_free_[free];
  return npus;
}

std::vector<double> npu_speeds(const Settings& settings, std::uint32_t npus) {
  std::vector<double> speeds(npus);
  for (std::uint32_t npu = 0; npu < npus; ++npu) {
    speeds[npu] = 1 + (settings.speed_spread * ((2 * uniform(settings.seed, npu)) - 1));
  }
  const auto check = [&](NpuId npu, const Location& where) {
    if (index_of(npu) < npus) return;
    throw InputError{where, fmt::format("there is no NPU {}", index_of(npu)),
                     fmt::format("the NPUs are numbered from 0 to {}", npus - 1)};
  };
  for (const NpuFault& fault : settings.npu_faults) check(fault.npu, fault.where);
  for (const SlowNpu& slow : settings.slow_npus) {
    check(slow.npu, {"--slow-npu"});
    speeds[index_of(slow.npu)] = slow.speed;
  }
  return speeds;
}

}  // namespace astra::simulation
