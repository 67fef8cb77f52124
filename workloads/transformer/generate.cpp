#include "workloads/transformer/generate.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <utility>
#include <vector>

#include "workloads/transformer/step/layer_split.hpp"
#include "workloads/transformer/step/rank_layout.hpp"
#include "workloads/transformer/step/schedule.hpp"
#include "workloads/transformer/step/state_traffic.hpp"

namespace astra::workloads {
namespace {

/// The most communication ops of all the programs together. Where no pass is in a loop, each makes
/// about two operations, so the first limit keeps them under a gigabyte.
constexpr double kMaxWrittenCommOps = 1U << 22U;
constexpr double kMaxLoopedCommOps = 1U << 29U;

constexpr std::size_t kGroupRoles = index_of(Partner::activations_to);

/// The most micro-batches within those limits, where each stage has `variants` programs.
double most_micro_batches(const std::vector<ModelChunk>& chunks, const Plan& plan,
                          std::size_t variants) {
  const auto starts = [](const OpSequence& sequence) {
    return static_cast<double>(std::ranges::count(
        sequence.actions(), OpSequence::Action::Kind::start, &OpSequence::Action::kind));
  };
  const Sharding sharding{plan};
  double comm_ops = 4.0 * static_cast<double>(chunks.size());
  for (const Bucket& bucket : std::views::join(chunks)) {
    if (sharding.reduces_each_pass) comm_ops += bucket.weights.expert > 0 ? 6 : 3;
    for (const Block* block : bucket.blocks) {
      comm_ops += starts(block->forward) + starts(block->backward);
    }
  }
  const bool is_written_out = plan.pipeline_schedule == PipelineSchedule::table ||
                              (sharding.keeps != KeepWeights::step && plan.prefetch > 1);
  return (is_written_out ? kMaxWrittenCommOps : kMaxLoopedCommOps) / comm_ops /
         static_cast<double>(variants);
}

void refuse_huge_step(const std::vector<ModelChunk>& chunks, const Plan& plan,
                      std::size_t variants) {
  const double most = most_micro_batches(chunks, plan, variants);
  if (plan.micro_batches() <= most) return;
  throw InputError{
      {},
      fmt::format("a step of {} micro-batches is too long to simulate; this plan allows {}",
                  format_count(plan.micro_batches()),
                  format_count(static_cast<std::int64_t>(most))),
      "lower --global-batch, which counts sequences and not tokens, or raise --micro-batch or "
      "--npus"};
}

/// Numbers the groups of each role in the order of their lowest ranks: "tensor-0", "tensor-1".
class GroupRegister {
 public:
  GroupRegister(std::vector<Group>& groups, std::uint32_t ranks) : groups_{groups}, ranks_{ranks} {}

  std::uint32_t join(Rank rank, Partner role, Rank leader) {
    std::vector<std::uint32_t>& by_leader = by_leader_[index_of(role)];
    by_leader.resize(ranks_, kNone);
    if (by_leader[leader] == kNone) {
      by_leader[leader] = size32(groups_);
      groups_.push_back(
          {fmt::format("{}-{}", traits_of(role).group_name, counts_[index_of(role)]++)});
    }
    groups_[by_leader[leader]].ranks.push_back(rank);
    return by_leader[leader];
  }

 private:
  std::vector<Group>& groups_;
  std::uint32_t ranks_;
  std::array<std::vector<std::uint32_t>, kGroupRoles> by_leader_;
  std::array<std::uint32_t, kGroupRoles> counts_{};
};

/// Gives each rank one of the programs, which are by variant of `loads` and then by stage.
Workload bind_ranks(const Model& model, const Plan& plan, std::vector<StageProgram> roles,
                    const ExpertLoads* loads) {
  Workload workload{.source = model.name};
  for (StageProgram& role : roles) {
    workload.programs.push_back(std::make_shared<Program>(std::move(role.program)));
  }
  const RankLayout layout{plan};
  GroupRegister groups{workload.groups, plan.ranks()};
  workload.ranks.resize(plan.ranks());
  for (Rank rank = 0; rank < plan.ranks(); ++rank) {
    RankBinding& binding = workload.ranks[rank];
    const std::uint32_t variant =
        loads == nullptr ? 0 : loads->variant_of(layout.expert_position(rank));
    binding.program = layout.stage(rank) + (variant * plan.pp);
    const StageProgram& role = roles[binding.program];
    binding.groups.reserve(role.groups.size());
    for (const Partner group : role.groups) {
      binding.groups.push_back(groups.join(rank, group, layout.leader(rank, group)));
    }
    binding.peers.reserve(role.peers.size());
    for (const Role peer : role.peers) binding.peers.push_back(layout.peer(rank, peer));
  }
  return workload;
}

Workload step_with(const Model& model, const Plan& plan, const Npu& npu, OuterShare outer) {
  const Roofline roofline{npu, plan};
  const ModelBlocks busiest = build_blocks(model, plan, roofline);
  const std::vector<std::uint32_t> layers = layers_by_chunk(busiest, plan, compute_times(busiest));
  ExpertLoads loads{model, plan};
  refuse_huge_step(build_chunks(model, plan, chunk_layout(plan), busiest, layers), plan,
                   loads.variants());
  const PipelineTable table = pipeline_table(plan, busiest);
  if (const std::optional<ScheduleFault> fault = find_fault(table)) {
    throw std::logic_error{"in a generated schedule, " + fault->problem};
  }
  std::vector<StageProgram> roles;
  for (std::uint32_t variant = 0; variant < loads.variants(); ++variant) {
    const ModelBlocks blocks = build_blocks(model, plan, roofline, loads, variant);
    const std::vector<ModelChunk> chunks = build_chunks(model, plan, table.layout, blocks, layers);
    for (std::uint32_t stage = 0; stage < plan.pp; ++stage) {
      roles.push_back(build_stage_program({model, plan, npu, table, chunks, outer}, stage));
    }
  }
  return bind_ranks(model, plan, std::move(roles), &loads);
}

}  // namespace

Workload generate_step(const Model& model, const Plan& plan, const Npu& npu, Time outer_exchange) {
  return step_with(model, plan, npu, {.wait = outer_exchange});
}

Workload generate_step_for_trace(const Model& model, const Plan& plan, const Npu& npu) {
  return step_with(model, plan, npu, {.as_collectives = plan.sites > 1});
}

double trained_parameters(const Model& model, const Plan& plan, const Npu& npu) {
  if (plan.lora_rank == 0) return total_parameters(model);
  Plan whole = plan;
  whole.tp = whole.pp = whole.ep = whole.etp = 1;
  whole.expert_node_ranks = 0;
  const ModelBlocks blocks = build_blocks(model, whole, {npu, whole});
  PerBlock trained(blocks.kinds.size());
  std::ranges::transform(blocks.kinds, trained.begin(),
                         [](const Block& block) { return block.trained.total(); });
  return total_time(block_counts(blocks), trained);
}

Workload generate_outer_exchange(const Model& model, const Plan& plan, const Npu& npu) {
  const ModelBlocks blocks = build_blocks(model, plan, {npu, plan});
  const ChunkLayout layout = chunk_layout(plan);
  const std::vector<ModelChunk> chunks = build_chunks(
      model, plan, layout, blocks, layers_by_chunk(blocks, plan, compute_times(blocks)));
  std::vector<StageProgram> roles;
  for (std::uint32_t stage = 0; stage < plan.pp; ++stage) {
    StepWriter out{plan};
    StateTraffic{plan, npu, out}.exchange_with_sites(
        trained_in(buckets_of_stage(layout, chunks, stage)), plan.outer_fragments);
    roles.push_back(out.close());
  }
  return bind_ranks(model, plan, std::move(roles), nullptr);
}

}  // namespace astra::workloads
