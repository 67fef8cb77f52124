#include "simulation/forecast/checkpoint_traffic.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <numeric>
#include <tuple>
#include <utility>

#include "workloads/program_builder.hpp"
#include "workloads/transformer/step/rank_layout.hpp"

namespace astra::simulation::forecast {

using workloads::Operation;
using workloads::OpKind;
using workloads::Partner;
using workloads::Plan;
using workloads::Program;
using workloads::RankBinding;
using workloads::StageMemory;
using workloads::Workload;

namespace {

constexpr std::int64_t kCheckpointTag = std::int64_t{1} << 62U;  ///< No workload uses this tag.

Bytes part_of(Bytes size, double share) {
  return {std::max<std::int64_t>(std::llround(static_cast<double>(size.count) * share), 1)};
}

double optimizer_bytes(const workloads::Model& model, const Plan& plan, const workloads::Npu& npu) {
  double bytes = 0;
  for (const StageMemory& stage : workloads::memory_use(model, plan, npu).stages) {
    bytes += static_cast<double>(stage.optimizer.count);
  }
  return bytes;
}

/// Adds operations that wait for nothing.
Program with_ops(Program program, std::span<const Operation> ops) {
  std::vector<Dependencies::Edge> edges;
  for (std::uint32_t op = 0; op < program.ops.size(); ++op) {
    for (const std::uint32_t next : program.dependencies.successors(op)) {
      edges.push_back({op, next});
    }
  }
  for (Operation op : ops) {
    op.name = size32(program.names);
    program.ops.push_back(op);
  }
  program.names.emplace_back("checkpoint");
  const auto loops = program.dependencies.loops();
  program.dependencies = {size32(program.ops), edges, {loops.begin(), loops.end()}};
  return program;
}

}  // namespace

Bytes checkpoint_size(const PlannedModel& planned, const workloads::Npu& npu) {
  double trained = workloads::total_parameters(planned.model);
  if (Plan plan = planned.resolved.plan; plan.lora_rank > 0) {
    plan.offload = 0;
    const double of_adapters = optimizer_bytes(planned.model, plan, npu);
    plan.lora_rank = 0;
    trained *= of_adapters / optimizer_bytes(planned.model, plan, npu);
  }
  return {std::llround((2 + planned.resolved.plan.adam_state_bytes()) * trained)};
}

std::vector<Bytes> checkpoint_shards(Bytes whole, std::uint32_t ranks,
                                     const PlannedModel* planned) {
  std::vector<Bytes> shards(ranks, part_of(whole, 1.0 / ranks));
  if (planned == nullptr) return shards;
  const auto& stages = planned->resolved.memory.stages;
  const auto state = [](const StageMemory& stage) {
    return static_cast<double>((stage.weights + stage.optimizer).count) + 1;
  };
  double of_stages = 0;
  for (const StageMemory& stage : stages) of_stages += state(stage);
  const Plan& plan = planned->resolved.plan;
  const workloads::RankLayout layout{plan};
  for (Rank rank = 0; rank < ranks; ++rank) {
    shards[rank] =
        part_of(whole, state(stages[layout.stage(rank)]) / of_stages / plan.stage_ranks());
  }
  return shards;
}

std::vector<Rank> neighbours_of(std::span<const NpuId> npus, std::uint32_t distance) {
  std::vector<Rank> by_place(npus.size());
  std::iota(by_place.begin(), by_place.end(), Rank{0});
  std::ranges::sort(by_place, {}, [&](Rank rank) { return npus[rank]; });
  std::vector<Rank> neighbours(npus.size());
  for (std::size_t place = 0; place < by_place.size(); ++place) {
    neighbours[by_place[place]] = by_place[(place + distance) % by_place.size()];
  }
  return neighbours;
}

Workload idle_ranks(std::uint32_t ranks) {
  return {.source = "checkpoint",
          .programs = {std::make_shared<const Program>()},
          .ranks = std::vector<RankBinding>(ranks)};
}

Workload with_transfers(Workload workload, const RankTransfers& transfers) {
  const auto programs = std::exchange(workload.programs, {});
  const std::uint32_t ranks = size32(workload.ranks);
  std::map<std::tuple<std::uint32_t, std::uint32_t, Bytes, Bytes>, std::uint32_t> numbers;
  std::vector<Rank> senders(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) {
    senders[transfers.path ? rank : transfers.targets[rank]] = rank;
  }
  for (Rank rank = 0; rank < ranks; ++rank) {
    RankBinding& binding = workload.ranks[rank];
    const Rank from = senders[rank];
    const Bytes sent = part_of(transfers.sizes[rank], transfers.share);
    const Bytes received = part_of(transfers.sizes[from], transfers.share);
    const std::uint32_t peers = size32(binding.peers);
    const auto [entry, is_new] =
        numbers.try_emplace({binding.program, peers, sent, received}, size32(numbers));
    if (is_new) {
      const auto ops = transfers.path
                           ? std::vector<Operation>{{.kind = OpKind::copy,
                                                     .path = *transfers.path,
                                                     .size = sent}}
                           : std::vector<Operation>{
                                 {.kind = OpKind::send, .partner = peers, .size = sent},
                                 {.kind = OpKind::receive, .partner = peers + 1, .size = received}};
      workload.programs.push_back(
          std::make_shared<const Program>(with_ops(*programs[binding.program], ops)));
    }
    binding.program = entry->second;
    if (transfers.path) continue;
    binding.peers.push_back({transfers.targets[rank], kCheckpointTag});
    binding.peers.push_back({from, kCheckpointTag});
  }
  return workload;
}

std::optional<Workload> gather_of_state(const PlannedModel& planned,
                                        std::span<const Bytes> shards) {
  const Plan& plan = planned.resolved.plan;
  const bool is_sharded = plan.zero == workloads::Zero::weights && plan.shards() == plan.replicas();
  if (plan.replicas() == 1 || is_sharded) return std::nullopt;

  const workloads::RankLayout layout{plan};
  Workload workload{.source = "checkpoint", .ranks = std::vector<RankBinding>(plan.ranks())};
  for (std::uint32_t number = 0; number < plan.pp; ++number) {
    const StageMemory& stage = planned.resolved.memory.stages[number];
    // An optimiser state that is sharded over all replicas is where it belongs once it is read.
    const bool keeps_optimizer =
        plan.zero != workloads::Zero::none && plan.shards() == plan.replicas();
    const Bytes held = stage.weights + (keeps_optimizer ? Bytes{} : stage.optimizer);
    const Bytes saved = shards[layout.in_stage(0, number)] * plan.replicas();
    workloads::ProgramBuilder program;
    program.collective("checkpoint", CollectiveKind::all_gather, std::min(held, saved), 0);
    workload.programs.push_back(std::make_shared<const Program>(program.finish()));
  }
  const bool has_copies = plan.shards() * plan.sites < plan.replicas();
  const Partner replicas = has_copies ? Partner::replica_group : Partner::data_group;
  std::vector<std::uint32_t> group_of(plan.ranks());
  for (Rank rank = 0; rank < plan.ranks(); ++rank) {
    const Rank leader = layout.leader(rank, replicas);
    if (leader == rank) {
      group_of[rank] = size32(workload.groups);
      workload.groups.push_back({"replicas"});
    }
    workload.groups[group_of[leader]].ranks.push_back(rank);
    workload.ranks[rank] = {.program = layout.stage(rank), .groups = {group_of[leader]}};
  }
  return workload;
}

}  // namespace astra::simulation::forecast
