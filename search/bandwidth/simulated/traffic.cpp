#include "search/bandwidth/simulated/traffic.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "search/bandwidth/simulated/scaling.hpp"
#include "simulation/cost/link_load.hpp"
#include "workloads/transformer/generate.hpp"

namespace astra::search::bandwidth {

using workloads::Workload;

namespace {

static_assert(kRankParts.size() == 1 + kAccounts);

/// The ranks that run one program, and that program's compute and traffic.
struct ProgramLoad {
  std::vector<std::uint32_t> ranks;  ///< In rising order.
  std::vector<Amount> amounts;
};

/// Lowers a workload, and measures the load that each program's transfers put on each dimension.
class TrafficMeter {
 public:
  /// `workload` runs on the NPUs of the testbed's first job.
  TrafficMeter(const Testbed& testbed, const Workload& workload)
      : job_{testbed.first_job().job, &workload, testbed.first_job().npus},
        topology_{topologies::build_topology(testbed.settings().cluster.network,
                                             testbed.settings().seed)},
        lowered_{simulation::lower(testbed.settings(), *topology_, {&job_, 1}, repeated_)},
        split_{split_of(testbed.settings().cluster.network)},
        dimensions_{dimensions_of_links()},
        load_{lowered_.graph.fabric} {}

  std::vector<ProgramLoad> measure() {
    std::map<std::uint32_t, std::vector<std::uint32_t>> ranks_by_program;
    for (std::uint32_t rank = 0; rank < graph().ranks.size(); ++rank) {
      ranks_by_program[graph().ranks[rank].program].push_back(rank);
    }
    std::vector<ProgramLoad> programs;
    programs.reserve(ranks_by_program.size());
    for (const auto& [program, ranks] : ranks_by_program) {
      programs.push_back({.ranks = ranks, .amounts = amounts_of(graph().programs[program], ranks)});
    }
    return programs;
  }

 private:
  [[nodiscard]] const ExecutionGraph& graph() const { return lowered_.graph; }

  std::vector<Amount> amounts_of(const TaskGraph& program, std::span<const std::uint32_t> ranks) {
    double slowness = 0;
    for (const std::uint32_t rank : ranks) {
      slowness = std::max(slowness, graph().ranks[rank].slowness);
    }
    std::vector<Amount> amounts(kRankParts.size());
    std::map<std::tuple<std::uint8_t, Task::Kind, std::uint32_t>, double> repeats;
    for (std::uint32_t index = 0; index < program.tasks.size(); ++index) {
      const Task& task = program.tasks[index];
      const auto runs = static_cast<double>(program.dependencies->runs(index));
      if (task.kind == Task::Kind::compute) {
        amounts[0].compute += runs * slowness * to_nanoseconds(task.duration);
      } else if (task.kind == Task::Kind::collective || task.kind == Task::Kind::send) {
        repeats[{task.account, task.kind, task.binding}] += runs;
      }
    }
    for (const auto& [site, times] : repeats) {
      const auto [account, kind, binding] = site;
      std::vector<double> bytes =
          kind == Task::Kind::send ? of_sends(ranks, binding) : of_collectives(ranks, binding);
      for (double& sent : bytes) sent *= times;
      amounts[1 + account].transfers.push_back(std::move(bytes));
    }
    return amounts;
  }

  std::vector<double> of_sends(std::span<const std::uint32_t> ranks, std::uint32_t endpoint) {
    for (const std::uint32_t rank : ranks) {
      const Connection& connection = graph().connections[graph().endpoints_of(rank)[endpoint]];
      load_.add(connection.footprint, static_cast<double>(connection.size.count));
    }
    return read_busiest();
  }

  std::vector<double> of_collectives(std::span<const std::uint32_t> ranks, std::uint32_t call) {
    std::vector<std::uint32_t> collectives;
    collectives.reserve(ranks.size());
    for (const std::uint32_t rank : ranks) {
      collectives.push_back(graph().calls_of(rank)[call].collective);
    }
    std::ranges::sort(collectives);
    collectives.erase(std::unique(collectives.begin(), collectives.end()), collectives.end());
    const auto [entry, is_new] = known_.try_emplace(collectives);
    if (!is_new) return entry->second;
    for (const std::uint32_t collective : collectives) {
      load_.add(graph().routes_of(collective),
                lowered_.route_bytes[graph().collectives[collective].schedule]);
    }
    return entry->second = read_busiest();
  }

  [[nodiscard]] std::vector<std::uint32_t> dimensions_of_links() const {
    std::vector<std::uint32_t> dimensions;
    dimensions.reserve(lowered_.links.size());
    for (const topologies::LinkId link : lowered_.links) {
      dimensions.push_back(topology_->axes()[topology_->link(link).axis].dimension);
    }
    return dimensions;
  }

  /// The bytes by dimension that the busiest links imply. Reading them clears the links' loads.
  std::vector<double> read_busiest() {
    std::vector<double> bytes(split_.size());
    load_.take([&](ResourceId resource, double, double seconds) {
      if (index_of(resource) >= dimensions_.size()) return;  // A host link, or storage.
      const std::uint32_t dimension = dimensions_[index_of(resource)];
      bytes[dimension] = std::max(bytes[dimension], seconds * 1e9 * split_[dimension]);
    });
    return bytes;
  }

  Warnings repeated_;  ///< These are dropped, since a simulation gives them again.
  simulation::PlacedJob job_;
  std::shared_ptr<const topologies::Topology> topology_;
  simulation::Lowered lowered_;
  Split split_;
  std::vector<std::uint32_t> dimensions_;  ///< By resource.
  simulation::LinkLoad load_;
  std::map<std::vector<std::uint32_t>, std::vector<double>> known_;
};

void add_share(std::vector<Amount>& amounts, std::span<const Amount> more, double share) {
  for (std::size_t part = 0; part < amounts.size(); ++part) {
    amounts[part].compute += share * more[part].compute;
    for (std::vector<double> bytes : more[part].transfers) {
      for (double& sent : bytes) sent *= share;
      amounts[part].transfers.push_back(std::move(bytes));
    }
  }
}

/// With local steps, the testbed's workload has only the wait for the sites' exchange at one split.
/// The formula needs a step's share of the exchange's bytes in its place.
std::vector<ProgramLoad> measure_mean_step(const Testbed& testbed, const workloads::Model& model,
                                           const workloads::Plan& plan) {
  const workloads::Npu& npu = testbed.settings().cluster.npu;
  const Workload step = workloads::generate_step(model, plan, npu);
  const Workload exchange = workloads::generate_outer_exchange(model, plan, npu);
  std::vector<ProgramLoad> programs = TrafficMeter{testbed, step}.measure();
  for (const ProgramLoad& stage : TrafficMeter{testbed, exchange}.measure()) {
    for (ProgramLoad& program : programs) {
      if (!std::ranges::binary_search(stage.ranks, program.ranks.front())) continue;
      add_share(program.amounts, stage.amounts, 1.0 * plan.outer_fragments / plan.local_steps);
    }
  }
  return programs;
}

}  // namespace

std::vector<std::vector<Amount>> derive_amounts(const Testbed& testbed) {
  const auto& planned = testbed.model();
  std::vector<ProgramLoad> programs =
      planned && planned->resolved.plan.sites > 1
          ? measure_mean_step(testbed, planned->model, planned->resolved.plan)
          : TrafficMeter{testbed, *testbed.first_job().workload}.measure();
  std::vector<std::vector<Amount>> amounts;
  amounts.reserve(programs.size());
  for (ProgramLoad& program : programs) amounts.push_back(std::move(program.amounts));
  return amounts;
}

}  // namespace astra::search::bandwidth
