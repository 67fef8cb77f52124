#include "workloads/transformer/step/stage_program.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <span>
#include <utility>

#include "workloads/transformer/step/step_writer.hpp"

namespace astra {
namespace {

/// Puts the pipeline's and data parallelism's traffic around a stage's blocks.
class StageStep {
 public:
  StageStep(const Model& model, const Plan& plan, const Roofline& roofline,
            const PipelineStage& stage, std::uint32_t index)
      : model_{model},
        plan_{plan},
        roofline_{roofline},
        stage_{stage},
        index_{index},
        order_{plan, index},
        out_{plan} {}

  StageProgram write() && {
    for (std::uint32_t i = 0; i < order_.size(); ++i) {
      if (!gathers_weights(order_[i])) continue;
      for_each_bucket(order_[i], [&](const Bucket& bucket) { gathers_.push_back({&bucket}); });
    }
    // These gathers really follow the step before, and so need not wait for the first input.
    if (plan_.overlap_parameters) start_gathers(gathers_ahead());
    run_passes(0, order_.size(), order_.period());
    optimize();
    return out_.close();
  }

 private:
  struct Gather {
    const Bucket* bucket;
    StepWriter::Nodes nodes;
  };

  [[nodiscard]] bool gathers_weights(PipelinePass pass) const {
    if (plan_.zero == Zero::weights) return true;
    return plan_.zero != Zero::none && plan_.overlap_parameters && !pass.backward &&
           pass.micro_batch == 0;
  }
  /// Sharded gradients cannot be summed over micro-batches in place.
  [[nodiscard]] bool reduces_gradients(PipelinePass pass) const {
    if (!pass.backward) return false;
    return plan_.zero >= Zero::gradients ||
           (plan_.overlap_gradients && pass.micro_batch + 1 == plan_.micro_batches());
  }
  [[nodiscard]] std::size_t gathers_ahead() const {
    if (plan_.zero != Zero::weights) return gathers_.size();
    return plan_.overlap_parameters ? plan_.prefetch : 0;
  }

  void for_each_bucket(PipelinePass pass, const auto& visit) const {
    const ModelChunk& chunk = stage_[pass.chunk];
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      visit(chunk[pass.backward ? chunk.size() - 1 - i : i]);
    }
  }

  void start_for_replicas(std::string_view name, CollectiveKind kind, Weights weights,
                          double bytes_each, StepWriter::Nodes& started) {
    for (const auto& [group, count] : {std::pair{Partner::data_group, weights.dense},
                                       {Partner::expert_data_group, weights.expert}}) {
      if (member_count(group, plan_) == 1) continue;
      out_.compute("staging", roofline_.staging(count * bytes_each));
      out_.start({name, group, count * bytes_each, kind}, started);
    }
  }

  /// For each of its weights.
  [[nodiscard]] double gathered_bytes(const Bucket& bucket) const {
    double fp8_weights = 0;
    for (const Block* block : bucket.blocks) fp8_weights += block->fp8_weights;
    return plan_.fp8_parameters ? 2 - (fp8_weights / bucket.weights.total()) : 2;
  }

  void start_gather(const Bucket& bucket, StepWriter::Nodes& started) {
    start_for_replicas("weight all-gather", CollectiveKind::all_gather, bucket.weights,
                       gathered_bytes(bucket), started);
  }

  void start_gathers(std::size_t up_to) {
    for (; gathers_started_ < std::min(up_to, gathers_.size()); ++gathers_started_) {
      start_gather(*gathers_[gathers_started_].bucket, gathers_[gathers_started_].nodes);
    }
  }

  void start_reduction(const Bucket& bucket) {
    const bool whole = plan_.zero == Zero::none;
    start_for_replicas(whole ? "gradient all-reduce" : "gradient reduce-scatter",
                       whole ? CollectiveKind::all_reduce : CollectiveKind::reduce_scatter,
                       bucket.weights, plan_.gradient_bytes(), reductions_);
  }

  /// Between stages, each rank of a tensor group carries the residual stream, or its share of it.
  [[nodiscard]] double boundary_bytes() const {
    const double shares = plan_.sequence_parallel || plan_.scatter_activations ? plan_.tp : 1;
    return std::ceil(2.0 * plan_.micro_batch * plan_.seq_len * model_.hidden / plan_.cp / shares);
  }

  void receive(bool backward) {
    out_.exchange({backward ? "receive gradients" : "receive activations",
                   backward ? Partner::gradients_from : Partner::activations_from,
                   boundary_bytes()});
    if (plan_.sequence_parallel || !plan_.scatter_activations) return;
    out_.exchange({"tensor all-gather", Partner::tensor_group, boundary_bytes() * plan_.tp,
                   CollectiveKind::all_gather});
  }

  void send(bool backward) {
    StepWriter::Nodes started;
    out_.start({backward ? "send gradients" : "send activations",
                backward ? Partner::gradients_to : Partner::activations_to, boundary_bytes()},
               started);
    if (!plan_.overlap_pipeline) out_.finish(started);
  }

  /// Whether two passes are written alike. Each gather of weights is awaited at its own place.
  [[nodiscard]] bool are_alike(PipelinePass first, PipelinePass second) const {
    return first.backward == second.backward && first.chunk == second.chunk &&
           reduces_gradients(first) == reduces_gradients(second) && !gathers_weights(first) &&
           !gathers_weights(second);
  }

  /// The passes from `begin` to `end`, with a loop where a stretch of them recurs: one pass, one of
  /// each direction, or all those of a round of micro-batches if `round` is not zero.
  void run_passes(std::uint32_t begin, std::uint32_t end, std::uint32_t round) {
    while (begin < end) {
      std::uint32_t period = 1;
      std::uint32_t times = 1;
      for (const std::uint32_t length : {1U, 2U, round / 2, round}) {
        if (length == 0 || length > end - begin) continue;
        std::uint32_t until = begin + length;
        while (until < end && are_alike(order_[until - length], order_[until])) ++until;
        const std::uint32_t count = (until - begin) / length;
        if (count < 3 || count * length <= times * period) continue;
        period = length;
        times = count;
      }
      out_.repeat(times, [&] {
        if (period == 1) {
          run(order_[begin]);
        } else {
          run_passes(begin, begin + period, 0);
        }
      });
      begin += times * period;
    }
  }

  /// Calls `write(item)` for each, in the pass's direction, with a loop over those that are equal.
  template <typename Item>
  void run_each(std::span<const Item> items, bool backward, const auto& equal, const auto& write) {
    const auto at = [&](std::size_t i) -> const Item& {
      return items[backward ? items.size() - 1 - i : i];
    };
    for (std::size_t i = 0; i < items.size();) {
      std::uint32_t times = 1;
      while (i + times < items.size() && equal(at(i), at(i + times))) ++times;
      out_.repeat(times, [&] { write(at(i)); });
      i += times;
    }
  }

  void run(PipelinePass pass) {
    const bool first = index_ == 0 && pass.chunk == 0;
    const bool last = index_ + 1 == plan_.pp && pass.chunk + 1 == plan_.vpp;
    const bool sends = !(pass.backward ? first : last);
    const Bucket* const final_bucket =
        pass.backward ? &stage_[pass.chunk].front() : &stage_[pass.chunk].back();
    out_.begin(pass.backward ? "backward" : "forward");
    if (!(pass.backward ? last : first)) receive(pass.backward);
    const auto are_equal = [&](const Bucket& one, const Bucket& next) {
      return one.blocks == next.blocks && !gathers_weights(pass) && &next != final_bucket;
    };
    run_each<Bucket>(stage_[pass.chunk], pass.backward, are_equal, [&](const Bucket& bucket) {
      if (gathers_weights(pass)) {
        start_gathers(gathers_used_ + 1 + gathers_ahead());
        out_.finish(gathers_[gathers_used_++].nodes);
      }
      run_each<const Block*>(
          bucket.blocks, pass.backward, std::equal_to{},
          [&](const Block* block) { out_.play(pass.backward ? block->backward : block->forward); });
      // The next stage waits for the send, so it goes ahead of the last bucket's reduction.
      if (&bucket == final_bucket && sends) send(pass.backward);
      if (reduces_gradients(pass)) {
        start_reduction(bucket);
        if (!plan_.overlap_gradients) out_.finish(reductions_);
      }
    });
  }

  void optimize() {
    auto buckets = std::views::join(stage_);
    if (plan_.zero < Zero::gradients && !plan_.overlap_gradients) {
      for (const Bucket& bucket : buckets) start_reduction(bucket);
    }
    out_.finish(reductions_);
    if (model_.tied_embeddings && (index_ == 0 || index_ + 1 == plan_.pp)) {
      const double weights = std::ceil(1.0 * model_.vocabulary / plan_.tp) * model_.hidden;
      out_.exchange({"embedding all-reduce", Partner::embedding_group,
                     weights * plan_.gradient_bytes(), CollectiveKind::all_reduce});
    }

    Weights weights;
    for (const Bucket& bucket : buckets) weights = weights + bucket.weights;
    const auto held = [&](Zero sharded_from) {
      return plan_.zero >= sharded_from ? weights.shard(plan_) : weights.total();
    };
    // Adam reads a gradient for the norm and for the update, reads and writes three fp32 values,
    // and writes the 16-bit weight. Then the gradients are cleared.
    const double gradient = plan_.gradient_bytes();
    out_.begin("optimiser");
    out_.compute("step", roofline_.stream((held(Zero::optimizer) * ((2 * gradient) + 24 + 2)) +
                                          (held(Zero::gradients) * gradient)));
    out_.compute("overhead", host_wait(to_seconds(plan_.stack.step_overhead)));

    if (plan_.zero != Zero::none && plan_.zero != Zero::weights && !plan_.overlap_parameters) {
      StepWriter::Nodes started;
      for (const Bucket& bucket : buckets) start_gather(bucket, started);
    }
  }

  const Model& model_;
  const Plan& plan_;
  const Roofline& roofline_;
  const PipelineStage& stage_;
  std::uint32_t index_;
  PassOrder order_;
  StepWriter out_;
  std::vector<Gather> gathers_;  ///< In order of use.
  std::size_t gathers_started_ = 0;
  std::size_t gathers_used_ = 0;
  StepWriter::Nodes reductions_;
};

}  // namespace

StageProgram build_stage_program(const Model& model, const Plan& plan, const Roofline& roofline,
                                 const PipelineStage& stage, std::uint32_t index) {
  return StageStep{model, plan, roofline, stage, index}.write();
}

StageProgram build_pass_program(const Plan& plan, const Script& pass) {
  StepWriter writer{plan};
  writer.play(pass);
  return writer.close();
}

}  // namespace astra
