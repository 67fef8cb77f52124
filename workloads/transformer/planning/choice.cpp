#include "workloads/transformer/planning/choice.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/core.h>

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
  const std::vector<std::uint32_t> chunks = layers_by_chunk(model, plan, {0, 1, 1, 0.5, 0});
  std::vector<double> stages(plan.pp);
  for (std::uint32_t i = 0; i < chunks.size(); ++i) {
    stages[i % plan.pp] += chunks[i] * (all - logits) / model.layers;
  }
  stages.back() += logits;
  return all / plan.pp / std::ranges::max(stages);
}

/// The share of a layer's time in which the device does not wait for its host. Wide degrees make
/// small kernels, and each expert on a rank has launches of its own.
class HostPace {
 public:
  HostPace(const Model& model, const Npu& npu) : model_{model}, npu_{npu} {}

  double of(const Plan& plan) {
    const auto [entry, is_new] = known_.try_emplace({plan.tp, plan.cp, plan.ep, plan.recompute});
    if (!is_new) return entry->second;
    const ModelBlocks blocks = build_blocks(model_, plan, {npu_, plan}, 1);
    const Block& layer = blocks[index_of(model_.expert_layers() > 0 ? BlockKind::expert_layer
                                                                    : BlockKind::dense_layer)];
    const Work work = layer.forward.work() + layer.backward.work();
    return entry->second = 1 - (work.host_wait / work.seconds);
  }

 private:
  const Model& model_;
  const Npu& npu_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, Recompute>, double> known_;
};

/// The wait for data-parallel traffic in a step. It and `micro_batch` are times, counted in the
/// tokens that a rank would compute in them.
double exposed_data_traffic(const Model& model, const Plan& plan, const Machine& machine,
                            double micro_batch) {
  // Where the eight NICs of a server share the work, exchanging a weight and its gradient takes
  // about as long as using it on a thousand tokens. Ranks that hold other weights cannot share.
  const auto unshared = [&](double degree) {
    return machine.npus <= machine.fast_domain
               ? 1
               : std::clamp(8 * degree / machine.fast_domain, 1.0, 8.0);
  };
  // Experts that a token does not visit have gradients too, and only EP splits those.
  const double active = active_parameters(model);
  const double unvisited = ((total_parameters(model) / active) - 1) * plan.tp / plan.ep;
  const double bytes =
      1000 * (unshared(plan.tp) + (unvisited * unshared(plan.ep))) * (1 - (1.0 / plan.replicas()));
  // Each layer's rings pass every replica, at some microseconds a hop.
  const double latency = 1e9 * plan.replicas() * model.layers * plan.tp / active;

  // From ZeRO 2 on, every micro-batch reduces its gradients, and from ZeRO 3 on it gathers twice.
  const double batches = plan.micro_batches();
  const bool repeats = plan.zero >= Zero::gradients;
  const double times = repeats ? batches * (plan.zero == Zero::weights ? 4.0 : 2.0) / 3 : 1;
  const double traffic = times * (bytes + latency);
  const double cover = micro_batch * (repeats ? batches : std::min<double>(batches, plan.pp));
  return std::max(traffic - cover, 0.0) + (traffic / 10);
}

/// A rule of thumb for the share of the cluster's time that goes to useful work.
double promise_of(const Model& model, const Plan& plan, const Machine& machine,
                  std::uint32_t wanted_batch, double pace) {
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
  const double micro_batch = 1.0 * plan.micro_batch * plan.seq_len / plan.cp / pace;
  const double tokens = batches * micro_batch;
  const double exposed = exposed_data_traffic(model, plan, machine, micro_batch);
  // More replicas than sequences force a larger batch, which is not quite the job that was asked.
  const double faithfulness = cost(0.2, 1.0 * plan.global_batch / wanted_batch);
  return 1.0 * plan.ranks() / machine.npus * balance * batches / (batches + bubble) * traffic *
         pace * tokens / (tokens + exposed) * faithfulness *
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
            {variant, promise_of(model, plan, machine, wanted_batch, pace.of(plan))});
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

Plan choose_degrees(const Model& model, const Plan& request, const Machine& machine,
                    Warnings& warnings) {
  std::vector<PlanCandidate> candidates = list_candidates(model, request, machine);
  std::ranges::stable_sort(candidates, std::ranges::greater{}, &PlanCandidate::promise);
  const double usable = kUsableMemory * static_cast<double>(machine.npu.memory.count);
  Plan smallest = request;
  Bytes least{INT64_MAX};
  bool has_warned = false;
  for (const PlanCandidate& candidate : candidates) {
    const Plan plan = complete_plan(model, candidate.request, machine.npus);
    const Bytes peak = memory_use(model, plan, machine.npu).peak();
    const bool fits = usable == 0 || static_cast<double>(peak.count) <= usable;
    if (fits && can_generate(model, plan, machine.npu)) return candidate.request;
    if (fits && !std::exchange(has_warned, true)) {
      warnings.add(
          fmt::format("the most promising plan ({}) is passed over, since its step is too long to "
                      "simulate; lower --global-batch, or raise --micro-batch",
                      describe_plan(plan)));
    }
    if (peak < least) {
      least = peak;
      smallest = candidate.request;
    }
  }
  return smallest;
}

}  // namespace astra
