#include "simulation/lowering/placement.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "astra_core/hash.hpp"
#include "astra_core/io/csv.hpp"
#include "astra_core/io/file_kind.hpp"

namespace astra {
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

std::uint64_t place_in(Order order, const Topology& topology, std::uint64_t seed, NpuId npu) {
  if (order == Order::random) return mix(mix(seed, index_of(order)), index_of(npu));
  std::uint64_t place = 0;
  for (const Axis& axis : topology.axes()) {
    place = (place * axis.size) + (index_of(npu) / axis.stride % axis.size);
  }
  return place;
}

std::vector<NpuId> read_placement(const std::string& path, std::uint32_t ranks,
                                  std::vector<bool> taken) {
  constexpr std::array<std::string_view, 2> kColumns{"rank", "npu"};
  const CsvTable table{read_text(path, FileKind::placement), path, kColumns};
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

std::uint32_t Placer::npus_for(const Job& job) const {
  if (free_ == 0 || (job.npus == 0 && free_ <= spare_)) {
    throw InputError{{job.workload.path},
                     "the jobs before this one leave no NPU free",
                     "give the first job fewer with --job-npus, or use a larger cluster"};
  }
  return job.npus == 0 ? free_ - spare_ : job.npus;
}

std::vector<NpuId> Placer::place(const Job& job, std::uint32_t ranks) {
  if (ranks > free_) {
    throw InputError{{job.workload.path},
                     fmt::format("the workload has {} ranks, and the network has {} NPUs{}",
                                 format_count(ranks), format_count(free_),
                                 free_ < taken_.size() ? " that other jobs leave free" : ""),
                     free_ < taken_.size()
                         ? "use a larger network, or give the first job fewer with --job-npus"
                         : "use a larger network, or size this one with --npus"};
  }
  const bool named = std::ranges::any_of(
      kOrders, [&](const Named<Order>& row) { return same_name(row.name, job.placement); });
  std::error_code ignored;
  std::vector<NpuId> npus;
  if (!named && (std::filesystem::exists(job.placement, ignored) ||
                 job.placement.find_first_of("./") != std::string::npos)) {
    npus = read_placement(job.placement, ranks, taken_);
  } else {
    const Order order = parse_choice({job.placement, "--placement", {}}, kOrders);
    for (std::uint32_t npu = 0; npu < taken_.size(); ++npu) {
      if (!taken_[npu]) npus.push_back(NpuId{npu});
    }
    if (order != Order::packed) {
      std::ranges::sort(npus, {},
                        [&](NpuId npu) { return place_in(order, topology_, seed_, npu); });
    }
    npus.resize(ranks);
  }
  for (const NpuId npu : npus) taken_[index_of(npu)] = true;
  free_ -= ranks;
  return npus;
}

std::vector<double> npu_speeds(const Settings& settings, std::uint32_t npus) {
  std::vector<double> speeds(npus);
  for (std::uint32_t npu = 0; npu < npus; ++npu) {
    speeds[npu] = 1 + (settings.speed_spread * ((2 * uniform(settings.seed, npu)) - 1));
  }
  for (const SlowNpu& slow : settings.slow_npus) {
    if (index_of(slow.npu) >= npus) {
      throw InputError{{"--slow-npu"},
                       fmt::format("there is no NPU {}", index_of(slow.npu)),
                       fmt::format("the NPUs are numbered from 0 to {}", npus - 1)};
    }
    speeds[index_of(slow.npu)] = slow.speed;
  }
  return speeds;
}

}  // namespace astra
