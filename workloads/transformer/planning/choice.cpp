#include "workloads/transformer/planning/choice.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>
#include <vector>

#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/planning/rules.hpp"
#include "workloads/transformer/step/block.hpp"
#include "workloads/transformer/step/pipeline.hpp"

namespace astra {
namespace {

constexpr std::uint32_t kMostChosenTp = 8;
constexpr std::uint32_t kMostChosenCp = 64;
constexpr std::uint32_t kMostChosenPp = 64;
constexpr std::uint32_t kMostChosenVpp = 8;

struct PlanCandidate {
  Plan request;
  double promise;
};

/// The mean stage's work over the busiest one's. The last stage also has the logits.
double stage_balance(const Model& model, const Plan& plan) {
  const double all = flops_per_token(model, plan.seq_len);
  const double logits = 6.0 * model.hidden * model.vocabulary;
  const std::vector<std::uint32_t> chunks = layers_by_chunk(model, plan);
  std::vector<double> stages(plan.pp);
  for (std::uint32_t i = 0; i < chunks.size(); ++i) {
    stages[i % plan.pp] += chunks[i] * (all - logits) / model.layers;
  }
  stages.back() += logits;
  return all / plan.pp / std::ranges::max(stages);
}

/// The share of an expert layer's time in which the device does not wait for its host: each expert
/// on a rank has launches of its own. For a dense layer it is 1. There, only very wide degrees
/// wait for the host, and the wider DP that would replace them costs more.
class HostPace {
 public:
  HostPace(const Model& model, const Npu& npu) : model_{model}, npu_{npu} {}

  double of(const Plan& plan) {
    if (model_.expert_layers() == 0) return 1;
    const auto [entry, is_new] = known_.try_emplace({plan.tp, plan.cp, plan.ep, plan.recompute});
    if (!is_new) return entry->second;
    const ModelBlocks blocks = build_blocks(model_, plan, {npu_, plan}, 1);
    const Block& layer = blocks[index_of(BlockKind::expert_layer)];
    const Work work = layer.forward.work() + layer.backward.work();
    return entry->second = 1 - (work.host_wait / work.seconds);
  }

 private:
  const Model& model_;
  const Npu& npu_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, Recompute>, double> known_;
};

/// A rule of thumb for the share of the cluster's time that goes to useful work.
double promise_of(const Model& model, const Plan& plan, const Machine& machine,
                  std::uint32_t wanted_batch) {
  const double balance = stage_balance(model, plan);
  // With fewer micro-batches than stages, interleaving cannot fill the pipeline.
  const double batches = plan.micro_batches();
  const double bubble =
      std::max((plan.pp - 1.0) / plan.vpp, plan.pp - batches + ((batches - 1) / plan.vpp));
  // Each doubling of a degree costs traffic, and much more once it leaves the fast domain.
  const auto cost = [](double share, double degree) {
    return std::pow(1 - share, std::log2(std::max(degree, 1.0)));
  };
  const double domain = machine.fast_domain;
  // Tensor parallelism costs a narrow model more: traffic grows with width, and work as its square.
  const double traffic = cost(std::min(320.0 / model.hidden, 0.25), plan.tp) * cost(0.05, plan.cp) *
                         cost(0.01, plan.pp) * cost(0.01, plan.vpp) *
                         cost(0.05, plan.tp * plan.cp / domain) * cost(0.1, plan.ep / domain);
  // Reducing a weight's gradient takes about as long as using it on a thousand tokens. Experts that
  // a token does not visit have gradients too, and only EP splits those.
  const double unvisited = (total_parameters(model) / active_parameters(model)) - 1;
  const double reduction = 1000 * (1 + (unvisited * plan.tp / plan.ep));
  const double tokens = batches * plan.micro_batch * plan.seq_len / plan.cp;
  // More replicas than sequences force a larger batch, which is not quite the job that was asked.
  const double faithfulness = cost(0.2, 1.0 * plan.global_batch / wanted_batch);
  return 1.0 * plan.ranks() / machine.npus * balance * batches / (batches + bubble) * traffic *
         tokens / (tokens + reduction) * faithfulness *
         (plan.recompute == Recompute::full ? 0.75 : 1);
}

/// The largest that stays in the fast domain, where it costs least, and all that are larger.
std::vector<std::uint32_t> expert_degrees(const Model& model, const Plan& request,
                                          std::uint32_t fast_domain) {
  std::vector<std::uint32_t> degrees{1};
  for (std::uint32_t ep = 2; model.expert_layers() > 0 && ep <= model.experts; ++ep) {
    if (model.experts % ep != 0 || request.stage_ranks() % ep != 0) continue;
    if (ep <= fast_domain) degrees.clear();
    degrees.push_back(ep);
  }
  return degrees;
}

/// Adds the variants of a request whose tp, cp, pp and dp are set.
void add_variants(const Model& model, const Plan& request, const Machine& machine, HostPace& pace,
                  std::vector<PlanCandidate>& candidates) {
  std::vector<Recompute> recomputations{request.recompute};
  if (request.recompute == Recompute::automatic) {
    recomputations = {Recompute::none, Recompute::full};
  }
  const std::uint32_t most_vpp = request.vpp > 0 ? request.vpp : kMostChosenVpp;
  const std::uint32_t least_vpp = complete_plan(model, request, machine.npus).vpp;
  const std::uint32_t wanted_batch =
      request.global_batch > 0 ? request.global_batch : default_batch(model, machine.npus);
  Plan variant = request;
  for (const std::uint32_t ep : expert_degrees(model, request, machine.fast_domain)) {
    variant.ep = ep;
    for (variant.vpp = least_vpp; variant.vpp <= most_vpp; ++variant.vpp) {
      for (const Recompute recompute : recomputations) {
        variant.recompute = recompute;
        const Plan plan = complete_plan(model, variant, machine.npus);
        if (!is_possible(model, plan, machine.npus)) continue;
        candidates.push_back(
            {variant, promise_of(model, plan, machine, wanted_batch) * pace.of(plan)});
      }
    }
  }
}

std::vector<PlanCandidate> list_candidates(const Model& model, Plan request,
                                           const Machine& machine) {
  std::vector<PlanCandidate> candidates;
  HostPace pace{model, machine.npu};
  const std::uint32_t most_tp = std::clamp(machine.fast_domain, 1U, kMostChosenTp);
  const std::uint32_t most_pp = std::min(kMostChosenPp, model.layers);
  for (request.tp = 1; request.tp <= most_tp; request.tp *= 2) {
    for (request.cp = 1; request.cp <= kMostChosenCp; request.cp *= 2) {
      for (request.pp = 1; request.pp <= most_pp; ++request.pp) {
        if (machine.npus % request.pp != 0 && !std::has_single_bit(request.pp)) continue;
        request.dp = widest_dp(request, machine.npus);
        if (request.dp > 0) add_variants(model, request, machine, pace, candidates);
      }
    }
  }
  return candidates;
}

}  // namespace

Plan choose_degrees(const Model& model, const Plan& request, const Machine& machine) {
  std::vector<PlanCandidate> candidates = list_candidates(model, request, machine);
  std::ranges::stable_sort(candidates, std::ranges::greater{}, &PlanCandidate::promise);
  const double usable = kUsableMemory * static_cast<double>(machine.npu.memory.count);
  Plan smallest = request;
  Bytes least{INT64_MAX};
  for (const PlanCandidate& candidate : candidates) {
    const Plan plan = complete_plan(model, candidate.request, machine.npus);
    const Bytes peak = memory_use(model, plan, machine.npu).peak();
    const bool fits = usable == 0 || static_cast<double>(peak.count) <= usable;
    if (fits && can_generate(model, plan, machine.npu)) return candidate.request;
    if (peak < least) {
      least = peak;
      smallest = candidate.request;
    }
  }
  return smallest;
}

}  // namespace astra
