#include "workloads/transformer/step/state_traffic.hpp"

#include <array>

namespace astra::workloads {
namespace {

/// A fused Adam reads and writes its state once. PyTorch's `foreach` form takes eight kernels over
/// that and one temporary, which move this many more bytes for each weight.
constexpr double kUnfusedAdamExtraBytes = 52;
/// DiLoCo reads the local and the outer fp32 weights for their difference. Nesterov's step then
/// reads the mean of those, reads and writes the momentum and the outer weight, and writes the
/// local one in fp32 and in 16 bits.
constexpr double kOuterStepBytes = 8 + 16 + 6;
/// The memory bandwidth that is assumed for a host that gives none: an eighth of two sockets of
/// DDR4.
constexpr double kUsualHostBytesASecond = 50e9;

Partner among(bool experts, Partner group) { return experts ? of_experts(group) : group; }
double count_of(bool experts, Weights weights) { return experts ? weights.expert : weights.dense; }
double size_of(bool experts, ShardGroup group) { return experts ? group.expert : group.dense; }

}  // namespace

void StateTraffic::prepare(const CommOp& collective) {
  if (collective.bytes == 0 || member_count(collective.partner, plan_) == 1) return;
  out_.compute("communication copies", roofline_.comm_copies(staged_bytes(collective, plan_)));
}

Partner StateTraffic::whole_site(bool experts) const {
  const bool has_copies = member_count(among(experts, Partner::copy_group), plan_) > 1;
  return among(experts, has_copies ? Partner::replica_group : Partner::data_group);
}

void StateTraffic::start_gather(const Bucket& bucket, StepWriter::Ops& started) {
  // Frozen weights never change, so whole copies of them need no refreshing.
  const bool frozen_too = sharding_.gathers_for_passes || plan_.lora_rank == 0;
  const Weights& weights = frozen_too ? bucket.weights : bucket.trained;
  const double bytes_each = plan_.fp8_parameters && frozen_too && bucket.fp8_weights > 0
                                ? 2 - (bucket.fp8_weights / weights.total())
                                : 2;
  // A prefetch is copied out on the compute stream while the next is on its way.
  const bool is_prefetched = sharding_.gathers_for_passes && plan_.overlap_parameters;
  for (const bool experts : {false, true}) {
    const CommOp gather{"weight all-gather", among(experts, Partner::data_group),
                        count_of(experts, weights) * bytes_each, CollectiveKind::all_gather};
    if (!is_prefetched) prepare(gather);
    if (plan_.offloads(kOffloadWeights)) {
      // Loads run a bucket ahead of gathers, so one of each is in flight at a time.
      out_.start(
          {"load weights", Partner::from_host, gather.bytes / size_of(experts, sharding_.weights)},
          started);
      if (!is_prefetched) out_.finish(started);
    }
    out_.start(gather, started);
    if (is_prefetched) prepare(gather);
  }
}

void StateTraffic::start_reduction(const Bucket& bucket, bool is_last) {
  const bool in_fp32 = plan_.gradient_exchange == GradientExchange::all_reduce;
  for (const bool experts : {false, true}) {
    const double bytes = count_of(experts, bucket.trained) * (in_fp32 ? 4 : plan_.gradient_bytes());
    const double shard = is_last ? bytes / size_of(experts, sharding_.optimizer) : 0;
    const std::array collectives{
        sharding_.scatters
            ? CommOp{"gradient reduce-scatter", among(experts, Partner::data_group), bytes,
                     CollectiveKind::reduce_scatter}
            : CommOp{"gradient all-reduce", whole_site(experts), bytes, CollectiveKind::all_reduce},
        CommOp{"gradient all-reduce", among(experts, Partner::copy_group),
               sharding_.scatters ? shard : 0, CollectiveKind::all_reduce}};
    for (const CommOp& collective : collectives) prepare(collective);
    StepWriter::Ops legs;
    for (const CommOp& collective : collectives) out_.follow(collective, legs);
    if (plan_.offloads(kOffloadOptimizer)) {
      out_.follow({"store gradients", Partner::to_host, shard}, legs);
    }
    reductions_.insert(reductions_.end(), legs.begin(), legs.end());
  }
}

bool StateTraffic::has_further_legs() const {
  return plan_.offloads(kOffloadOptimizer) || member_count(Partner::copy_group, plan_) > 1 ||
         member_count(Partner::expert_copy_group, plan_) > 1;
}

void StateTraffic::sum_with_mirror(Weights trained) {
  const CommOp sum{"mirror all-reduce", Partner::mirror_group,
                   sharding_.optimizer.share_of(trained) * plan_.gradient_bytes(),
                   CollectiveKind::all_reduce};
  prepare(sum);
  out_.communicate(sum);
}

void StateTraffic::update(Weights trained) {
  const double updated = sharding_.optimizer.share_of(trained);
  const double gradient = plan_.gradient_bytes();
  const double cleared = sharding_.gradients.share_of(trained) * gradient;
  // Adam also reads a gradient for the norm and for the update, and writes the 16-bit weight.
  const double adam_bytes = updated * ((2 * gradient) + (2 * plan_.adam_state_bytes()) + 2);
  out_.begin("optimiser");
  if (plan_.offloads(kOffloadOptimizer)) {
    const auto given = static_cast<double>(npu_.host_memory_bandwidth.bytes_per_second);
    out_.compute("step", roofline_.stream(cleared));
    out_.compute("step", host_wait(adam_bytes / (given > 0 ? given : kUsualHostBytesASecond)));
  } else {
    // An fp32 copy is written once, and then read twice in place of the 16-bit gradient.
    const double copied = copies_gradients(plan_) ? updated * (gradient + 4 + (2 * 2)) : 0;
    const double unfused = plan_.fuses(kFusedOptimizer) ? 0 : updated * kUnfusedAdamExtraBytes;
    out_.compute("step", roofline_.stream(adam_bytes + unfused + copied + cleared));
  }
  out_.compute("overhead", host_wait(host_.step));
  // The new weights go to where weights are kept.
  if (plan_.offloads(kOffloadOptimizer) && !plan_.offloads(kOffloadWeights)) {
    out_.communicate({"load weights", Partner::from_host, 2 * updated});
  } else if (plan_.offloads(kOffloadWeights) && !plan_.offloads(kOffloadOptimizer)) {
    out_.communicate({"store weights", Partner::to_host, 2 * updated});
  }
}

void StateTraffic::exchange_with_sites(Weights trained, std::uint32_t parts) {
  // The replicas of a copy share the work, even if they do not share the optimiser's state.
  const ShardGroup sharing{plan_.shards(), plan_.expert_shards()};
  const double sent = bytes_of(plan_.outer_precision);
  const auto exchange_all = [&](std::string_view name, Partner group, CollectiveKind kind,
                                const auto& bytes_each) {
    StepWriter::Ops started;
    for (const bool experts : {false, true}) {
      const double weights = count_of(experts, trained) / parts;
      out_.start({name, among(experts, group), weights * bytes_each(experts), kind}, started);
    }
    out_.finish(started);
  };
  exchange_all("outer all-reduce", Partner::site_group, CollectiveKind::all_reduce,
               [&](bool experts) { return sent / size_of(experts, sharing); });
  out_.begin("optimiser");
  out_.compute("outer step", roofline_.stream(sharing.share_of(trained) / parts *
                                              (kOuterStepBytes + (2 * sent))));
  // A step under ZeRO gathers the weights in any case.
  if (sharding_.gathers_updates || sharding_.gathers_for_passes) return;
  exchange_all("weight all-gather", Partner::data_group, CollectiveKind::all_gather,
               [](bool) { return 4.0; });
}

}  // namespace astra::workloads
