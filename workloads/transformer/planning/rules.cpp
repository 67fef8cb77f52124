#include "workloads/transformer/planning/rules.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <vector>

#include "workloads/transformer/step/layer_split.hpp"
#include "workloads/transformer/step/schedule.hpp"

namespace astra::workloads {
namespace {

/// The limit on micro-batches times layers, which bounds the time to lay out a step.
constexpr std::int64_t kMaxLayerPasses = 1 << 21;
/// The limit on the pairs of an expert group times layers. Under a skew, each has its own size.
constexpr std::int64_t kMaxSkewedPairs = 1 << 23;

/// A flag whose value could mend a plan.
struct PlanKnob {
  std::string_view flag;
  std::uint32_t Plan::* member = nullptr;
};

constexpr PlanKnob kTpKnob{"--tp", &Plan::tp};
constexpr PlanKnob kPpKnob{"--pp", &Plan::pp};
constexpr PlanKnob kDpKnob{"--dp", &Plan::dp};
constexpr PlanKnob kCpKnob{"--cp", &Plan::cp};
constexpr PlanKnob kEpKnob{"--ep", &Plan::ep};
constexpr PlanKnob kEtpKnob{"--etp", &Plan::etp};
constexpr PlanKnob kVppKnob{"--vpp", &Plan::vpp};
constexpr PlanKnob kBatchKnob{"--global-batch", &Plan::global_batch};
constexpr PlanKnob kMicroBatchKnob{"--micro-batch", &Plan::micro_batch};
constexpr PlanKnob kLengthKnob{"--seq-len", &Plan::seq_len};
constexpr PlanKnob kShardKnob{"--shard-size", &Plan::shard_size};

/// A plan that is to be checked. Its products are signed and wide, since the degrees of an
/// impossible plan multiply to anything.
struct Proposal {
  const Model& model;
  const Plan& plan;
  std::int64_t npus;
  std::int64_t tp = plan.tp;
  std::int64_t cp = plan.cp;
  std::int64_t stage_ranks = tp * cp * plan.dp;
  std::int64_t expert_ranks = std::int64_t{plan.ep} * plan.etp;
  std::int64_t batch_unit = std::int64_t{plan.dp} * plan.micro_batch;
  std::int64_t sequence_parts = plan.sequence_parallel ? cp * tp : cp;
  bool has_table = plan.pipeline_schedule == PipelineSchedule::table;
  std::string_view schedule = traits_of(plan.pipeline_schedule).label;
};

/// A condition that every plan must meet, with the message and the remedies for one that does not.
struct PlanRule {
  bool (*holds)(const Proposal&);
  std::string (*problem)(const Proposal&);
  std::array<PlanKnob, 4> knobs;
  std::string_view other_way;  ///< A remedy that is not a number.
};

std::uint32_t listed_layers(const Plan& plan) {
  return std::reduce(plan.chunk_layers.begin(), plan.chunk_layers.end());
}

// Each rule may rely on those before it.
constexpr auto kPlanRules = std::to_array<PlanRule>({
    {[](const Proposal& p) { return p.model.heads % p.tp == 0; },
     [](const Proposal& p) {
       return fmt::format("TP {} does not divide the model's {} heads", p.tp, p.model.heads);
     },
     {kTpKnob}},
    {[](const Proposal& p) { return p.model.state_heads % (p.tp * p.cp) == 0; },
     [](const Proposal& p) {
       return fmt::format("TP {} x CP {} does not divide the model's {} heads that have a state",
                          p.tp, p.cp, p.model.state_heads);
     },
     {kTpKnob, kCpKnob}},
    {[](const Proposal& p) {
       return p.model.kv_head_count() % p.tp == 0 || p.tp % p.model.kv_head_count() == 0;
     },
     [](const Proposal& p) {
       return fmt::format("TP {} is neither a divisor nor a multiple of the model's {} KV heads",
                          p.tp, p.model.kv_head_count());
     },
     {kTpKnob}},
    {[](const Proposal& p) {
       return p.plan.context_exchange == ContextExchange::ring ||
              p.model.heads % (p.tp * p.cp) == 0;
     },
     [](const Proposal& p) {
       return fmt::format("TP {} x CP {} by all-to-all does not divide the model's {} heads", p.tp,
                          p.cp, p.model.heads);
     },
     {kCpKnob, kTpKnob},
     "--set plan.context_exchange=ring"},
    {[](const Proposal& p) { return p.plan.seq_len % p.sequence_parts == 0; },
     [](const Proposal& p) {
       return fmt::format("a sequence of {} tokens does not divide among {} ranks (TP {}, CP {})",
                          p.plan.seq_len, p.sequence_parts, p.tp, p.cp);
     },
     {kCpKnob, kTpKnob, kLengthKnob}},
    {[](const Proposal& p) { return p.model.expert_layers() > 0 || p.expert_ranks == 1; },
     [](const Proposal& p) {
       return fmt::format("the model has no experts for EP {} and ETP {} to split", p.plan.ep,
                          p.plan.etp);
     },
     {kEpKnob, kEtpKnob},
     "leave out --ep and --etp"},
    {[](const Proposal& p) { return !p.plan.pad_to_capacity || p.plan.expert_capacity > 0; },
     [](const Proposal&) -> std::string { return "the experts have no capacity to be padded to"; },
     {},
     "--set plan.expert_capacity=1.25"},
    {[](const Proposal& p) {
       return p.plan.expert_skew == 0 ||
              std::int64_t{p.plan.ep} * p.plan.ep * p.model.expert_layers() <= kMaxSkewedPairs;
     },
     [](const Proposal& p) {
       return fmt::format("a skew over EP {} in {} layers has too many pairs of ranks to simulate",
                          p.plan.ep, p.model.expert_layers());
     },
     {kEpKnob},
     "use plan.expert_imbalance in its place"},
    {[](const Proposal& p) { return p.model.experts % p.plan.ep == 0; },
     [](const Proposal& p) {
       return fmt::format("EP {} does not divide the model's {} experts", p.plan.ep,
                          p.model.experts);
     },
     {kEpKnob}},
    {[](const Proposal& p) {
       return p.model.expert_layers() == 0 || p.tp == 1 || p.plan.sequence_parallel;
     },
     [](const Proposal& p) {
       return fmt::format("experts with TP {} need sequence parallelism", p.tp);
     },
     {kTpKnob},
     "--set plan.sequence_parallel=true"},
    {[](const Proposal& p) { return !p.has_table || p.plan.schedule_table; },
     [](const Proposal&) -> std::string { return "the schedule is a table, and none is given"; },
     {},
     "--set plan.schedule_file=FILE"},
    {[](const Proposal& p) {
       return !p.has_table || p.plan.schedule_table->layout.stages == p.plan.pp;
     },
     [](const Proposal& p) {
       return fmt::format("{} has {} stages, and PP is {}", p.plan.schedule_file,
                          p.plan.schedule_table->layout.stages, p.plan.pp);
     },
     {kPpKnob}},
    {[](const Proposal& p) {
       return vpp_of_schedule(p.plan) == 0 || vpp_of_schedule(p.plan) == p.plan.vpp;
     },
     [](const Proposal& p) {
       return fmt::format("{} has a VPP of {}, not {}", p.schedule, vpp_of_schedule(p.plan),
                          p.plan.vpp);
     },
     {kVppKnob}},
    {[](const Proposal& p) {
       return p.plan.pipeline_schedule != PipelineSchedule::dualpipe || p.plan.pp % 2 == 0;
     },
     [](const Proposal& p) {
       return fmt::format("DualPipe needs an even number of stages, and PP is {}", p.plan.pp);
     },
     {kPpKnob}},
    {[](const Proposal& p) { return p.plan.pp > 1 || p.plan.vpp == 1; },
     [](const Proposal& p) {
       return vpp_of_schedule(p.plan) > 0 ||
                      p.plan.pipeline_schedule == PipelineSchedule::interleaved
                  ? fmt::format("the schedule {} needs at least two stages, and PP is 1",
                                name_of(p.plan.pipeline_schedule, kPipelineSchedules))
                  : fmt::format("VPP {} has no pipeline to interleave", p.plan.vpp);
     },
     {kVppKnob, kPpKnob}},
    {[](const Proposal& p) {
       return p.plan.chunk_layers.empty() || p.plan.chunk_layers.size() == model_chunks(p.plan);
     },
     [](const Proposal& p) {
       return fmt::format("chunk_layers lists {} chunks, and PP {} x VPP {} has {}",
                          p.plan.chunk_layers.size(), p.plan.pp, p.plan.vpp, model_chunks(p.plan));
     },
     {kPpKnob, kVppKnob},
     "list the layers of each chunk"},
    {[](const Proposal& p) {
       return p.plan.chunk_layers.empty() || listed_layers(p.plan) == p.model.layers;
     },
     [](const Proposal& p) {
       return fmt::format("chunk_layers adds up to {}, and the model has {} layers",
                          listed_layers(p.plan), p.model.layers);
     },
     {},
     "list the layers alone, without the embedding, the loss or prediction layers"},
    {[](const Proposal& p) { return can_split_layers(p.model, p.plan); },
     [](const Proposal& p) {
       const bool fixed = p.plan.first_chunk_layers != kNone || p.plan.last_chunk_layers != kNone;
       return fmt::format("the model's {} layers cannot be spread over PP {} x VPP {} chunks{}",
                          p.model.layers, p.plan.pp, p.plan.vpp,
                          fixed ? " with that first_chunk_layers and last_chunk_layers" : "");
     },
     {kVppKnob, kPpKnob}},
    {[](const Proposal& p) { return p.stage_ranks * p.plan.pp <= p.npus; },
     [](const Proposal& p) {
       return fmt::format("TP {} x CP {} x PP {} x DP {} needs {} NPUs, and there are {}", p.tp,
                          p.cp, p.plan.pp, p.plan.dp, format_count(p.stage_ranks * p.plan.pp),
                          format_count(p.npus));
     },
     {kDpKnob, kPpKnob, kCpKnob, kTpKnob},
     "raise --npus"},
    {[](const Proposal& p) { return p.stage_ranks % p.expert_ranks == 0; },
     [](const Proposal& p) {
       return fmt::format("EP {} x ETP {} does not divide the {} NPUs of a pipeline stage",
                          p.plan.ep, p.plan.etp, p.stage_ranks);
     },
     {kEpKnob, kEtpKnob, kDpKnob, kPpKnob}},
    {[](const Proposal& p) { return p.plan.global_batch % p.batch_unit == 0; },
     [](const Proposal& p) {
       return fmt::format("a global batch of {} does not divide into DP {} x micro-batches of {}",
                          p.plan.global_batch, p.plan.dp, p.plan.micro_batch);
     },
     {kBatchKnob, kMicroBatchKnob, kDpKnob},
     "change --npus, all of which DP fills unless it is given"},
    {[](const Proposal& p) {
       return !p.has_table || p.plan.schedule_table->micro_batches == p.plan.micro_batches();
     },
     [](const Proposal& p) {
       return fmt::format("{} has {} micro-batches, and the plan has {}", p.plan.schedule_file,
                          p.plan.schedule_table->micro_batches, p.plan.micro_batches());
     },
     {kBatchKnob, kMicroBatchKnob, kDpKnob}},
    {[](const Proposal& p) { return p.plan.replicas() % p.plan.shards() == 0; },
     [](const Proposal& p) {
       return fmt::format("a shard size of {} does not divide the {} replicas (DP {} x CP {})",
                          p.plan.shard_size, p.plan.replicas(), p.plan.dp, p.cp);
     },
     {kShardKnob}},
    {[](const Proposal& p) {
       return !p.plan.offloads(kOffloadWeights) || p.plan.zero == Zero::weights;
     },
     [](const Proposal&) -> std::string {
       return "only ZeRO 3 brings weights in for each use, so only it can offload them";
     },
     {},
     "--zero 3"},
    {[](const Proposal& p) {
       return p.plan.local_steps == 1 ||
              p.plan.local_steps / p.plan.outer_fragments >= std::max(p.plan.outer_overlap, 1U);
     },
     [](const Proposal& p) {
       return fmt::format("{} local steps have no room for {} fragments that overlap {} steps each",
                          p.plan.local_steps, p.plan.outer_fragments, p.plan.outer_overlap);
     },
     {},
     "raise plan.local_steps, or lower plan.outer_fragments or plan.outer_overlap"},
    {[](const Proposal& p) { return p.plan.micro_batches() <= kMaxLayerPasses / p.model.layers; },
     [](const Proposal& p) {
       return fmt::format("a step of {} micro-batches is too long to simulate; the limit is {}",
                          format_count(p.plan.micro_batches()),
                          format_count(kMaxLayerPasses / p.model.layers));
     },
     {},
     "lower --global-batch, which counts sequences and not tokens, or raise --micro-batch or "
     "--npus"},
});

/// The index of the first rule that is broken, or the number of rules.
std::size_t rules_kept(const Model& model, const Plan& plan, std::uint32_t npus) {
  const Proposal proposal{model, plan, npus};
  const auto broken = [&](const PlanRule& rule) { return !rule.holds(proposal); };
  return static_cast<std::size_t>(std::ranges::find_if(kPlanRules, broken) - kPlanRules.begin());
}

/// "--tp 4 or 8": the values next below and above with which at least `wanted` rules hold.
std::string nearest_values(const Model& model, const Plan& request, std::uint32_t npus,
                           PlanKnob knob, std::size_t wanted) {
  constexpr int kTries = 4096;
  const Plan plan = complete_plan(model, request, npus);
  const std::int64_t value = plan.*knob.member;
  const bool is_batch = knob.member == &Plan::global_batch;
  const std::int64_t step = is_batch ? Proposal{model, plan, npus}.batch_unit : 1;
  const std::int64_t most = is_batch ? kMaxBatch : kMaxSequence;
  std::string text;
  for (const std::int64_t direction : {-1, 1}) {
    std::int64_t tried = (direction < 0 ? (value - 1) / step : (value / step) + 1) * step;
    for (int i = 0; i < kTries && tried > 0 && tried <= most; ++i, tried += direction * step) {
      Plan changed = request;
      changed.*knob.member = static_cast<std::uint32_t>(tried);
      if (rules_kept(model, complete_plan(model, changed, npus), npus) < wanted) continue;
      text += fmt::format("{} {}", text.empty() ? knob.flag : " or", tried);
      break;
    }
  }
  return text;
}

/// A stage must hold whole groups of experts, so dp is a multiple of this.
std::uint32_t replicas_for_experts(const Plan& plan) {
  const std::uint32_t experts = std::max(plan.ep, 1U) * std::max(plan.etp, 1U);
  return experts / std::gcd(experts, plan.tp * plan.cp);
}

}  // namespace

std::uint32_t default_batch(const Model& model, std::uint32_t npus) {
  return std::min(model.global_batch, kMostSequencesAnNpu * npus);
}

Plan complete_plan(const Model& model, const Plan& request, std::uint32_t npus) {
  Plan plan = request;
  if (plan.vpp == 0) plan.vpp = vpp_of_schedule(plan);
  if (plan.vpp == 0 && plan.pp > 0) plan.vpp = size32(plan.chunk_layers) / plan.pp;
  if (plan.vpp == 0 && plan.pipeline_schedule == PipelineSchedule::interleaved) plan.vpp = 2;
  // Each site has whole replicas.
  if (plan.local_steps > 1 && !plan.gives_order()) plan.order = kDataOutermost;
  for (std::uint32_t* degree :
       {&plan.tp, &plan.pp, &plan.cp, &plan.ep, &plan.etp, &plan.vpp, &plan.micro_batch}) {
    *degree = std::max(*degree, 1U);
  }
  if (plan.recompute == Recompute::automatic) plan.recompute = Recompute::none;
  if (plan.seq_len == 0) plan.seq_len = model.seq_len;
  if (plan.dp == 0) {
    plan.dp = std::max(npus / plan.tp / plan.cp / plan.pp, 1U);
    const std::uint32_t unit = replicas_for_experts(plan);
    if (plan.dp >= unit) plan.dp -= plan.dp % unit;
  }
  if (plan.global_batch == 0) {
    const std::int64_t unit = std::int64_t{plan.dp} * plan.micro_batch;
    const std::int64_t nearest =
        plan.pipeline_schedule == PipelineSchedule::table && plan.schedule_table
            ? unit * plan.schedule_table->micro_batches
            : std::max((default_batch(model, npus) + (unit / 2)) / unit * unit, unit);
    plan.global_batch = static_cast<std::uint32_t>(std::min<std::int64_t>(nearest, kMaxBatch));
  }
  return plan;
}

bool is_possible(const Model& model, const Plan& plan, std::uint32_t npus) {
  return rules_kept(model, plan, npus) == kPlanRules.size();
}

void check_plan(const Model& model, const Plan& request, std::uint32_t npus) {
  const Plan plan = complete_plan(model, request, npus);
  const std::size_t broken = rules_kept(model, plan, npus);
  if (broken == kPlanRules.size()) return;

  const PlanRule& rule = kPlanRules[broken];
  std::string hint;
  // If no single change makes the plan work, one that mends this rule is still a step forward.
  for (const auto& [wanted, lead] : {std::pair{kPlanRules.size(), "the nearest that work: "},
                                     {broken + 1, "the nearest that mend this: "}}) {
    for (const PlanKnob& knob : rule.knobs) {
      if (knob.member == nullptr) break;
      const std::string values = nearest_values(model, request, npus, knob, wanted);
      if (!values.empty()) hint += (hint.empty() ? lead : "; ") + values;
    }
    if (!hint.empty()) break;
  }
  if (!rule.other_way.empty()) {
    hint += fmt::format("{}{}", hint.empty() ? "" : "; or ", rule.other_way);
  }
  throw InputError{{}, rule.problem({model, plan, npus}), hint.empty() ? "change the plan" : hint};
}

}  // namespace astra::workloads
