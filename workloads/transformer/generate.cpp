#include "workloads/transformer/generate.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

#include "workloads/transformer/step/rank_layout.hpp"
#include "workloads/transformer/step/stage_program.hpp"

namespace astra {
namespace {

/// Over all the programs. Where every pass gathers weights, none is in a loop, and each exchange
/// makes about two nodes: under a gigabyte.
constexpr double kMaxWrittenExchanges = 1U << 22U;
constexpr double kMaxLoopedExchanges = 1U << 29U;

/// Indexed by `Partner`.
constexpr std::array kGroupRoleNames{"tensor",        "context", "expert",      "expert-node",
                                     "expert-tensor", "data",    "expert-data", "embedding"};

/// The loads on the experts of the first rank of an expert group and, if unlike, of the others.
std::vector<double> expert_loads(const Model& model, const Plan& plan) {
  const double busiest = busiest_expert_load(model, plan);
  if (busiest == 1) return {1};
  return {busiest, (plan.ep - busiest) / (plan.ep - 1)};
}

/// Within the limit, where each stage has `variants` programs.
double most_micro_batches(const std::vector<PipelineStage>& stages, const Plan& plan,
                          std::size_t variants) {
  const auto starts = [](const Script& script) {
    return static_cast<double>(
        std::ranges::count(script.actions(), Script::Action::Kind::start, &Script::Action::kind));
  };
  double exchanges = 4.0 * plan.pp * plan.vpp;
  for (const PipelineStage& stage : stages) {
    for (const Bucket& bucket : std::views::join(stage)) {
      if (plan.zero >= Zero::gradients) exchanges += bucket.weights.expert > 0 ? 6 : 3;
      for (const Block* block : bucket.blocks) {
        exchanges += starts(block->forward) + starts(block->backward);
      }
    }
  }
  return (plan.zero == Zero::weights ? kMaxWrittenExchanges : kMaxLoopedExchanges) / exchanges /
         static_cast<double>(variants);
}

void refuse_huge_step(const std::vector<PipelineStage>& stages, const Plan& plan,
                      std::size_t variants) {
  const double most = most_micro_batches(stages, plan, variants);
  if (plan.micro_batches() <= most) return;
  throw InputError{
      {},
      fmt::format("a step of {} micro-batches is too long to simulate; this plan allows {}",
                  format_count(plan.micro_batches()),
                  format_count(static_cast<std::int64_t>(most))),
      "lower --global-batch, or raise --micro-batch or --npus"};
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
          {fmt::format("{}-{}", kGroupRoleNames[index_of(role)], counts_[index_of(role)]++)});
    }
    groups_[by_leader[leader]].ranks.push_back(rank);
    return by_leader[leader];
  }

 private:
  std::vector<Group>& groups_;
  std::uint32_t ranks_;
  std::array<std::vector<std::uint32_t>, kGroupRoleNames.size()> by_leader_;
  std::array<std::uint32_t, kGroupRoleNames.size()> counts_{};
};

}  // namespace

Workload generate_step(const Model& model, const Plan& plan, const Npu& npu) {
  const Roofline roofline{npu, plan};
  const std::vector<double> loads = expert_loads(model, plan);
  Workload workload{.source = model.name};
  std::vector<StageProgram> roles;    // By load, then by stage.
  std::vector<std::uint32_t> layers;  // By chunk, as suits the busiest load, which is the first.
  for (const double load : loads) {
    const ModelBlocks blocks = build_blocks(model, plan, roofline, load);
    if (layers.empty()) layers = layers_by_chunk(model, plan, compute_times(blocks));
    const std::vector<PipelineStage> stages = build_stages(model, plan, blocks, layers);
    refuse_huge_step(stages, plan, loads.size());
    for (std::uint32_t stage = 0; stage < plan.pp; ++stage) {
      roles.push_back(build_stage_program(model, plan, roofline, stages[stage], stage));
      workload.programs.push_back(std::make_shared<Program>(std::move(roles.back().program)));
    }
  }

  const RankLayout layout{plan};
  GroupRegister groups{workload.groups, plan.ranks()};
  workload.ranks.resize(plan.ranks());
  for (Rank rank = 0; rank < plan.ranks(); ++rank) {
    RankBinding& binding = workload.ranks[rank];
    const bool relieved = loads.size() > 1 && layout.expert_position(rank) > 0;
    binding.program = layout.stage(rank) + (relieved ? plan.pp : 0);
    const StageProgram& role = roles[binding.program];
    binding.groups.reserve(role.groups.size());
    for (const Partner group : role.groups) {
      binding.groups.push_back(groups.join(rank, group, layout.leader(rank, group)));
    }
    binding.peers.reserve(role.peers.size());
    for (const Partner peer : role.peers) binding.peers.push_back(layout.peer(rank, peer));
  }
  return workload;
}

}  // namespace astra
