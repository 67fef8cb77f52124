#include "workloads/transformer/step/stage_program.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <ranges>
#include <string>
#include <utility>

#include "workloads/program_builder.hpp"

namespace astra {
namespace {

/// Indexed by `Partner`.
constexpr auto kPartnerAxes = std::to_array({
    ParallelAxis::tensor,
    ParallelAxis::context,
    ParallelAxis::expert,
    ParallelAxis::expert,
    ParallelAxis::expert,
    ParallelAxis::data,
    ParallelAxis::data,
    ParallelAxis::pipeline,
    ParallelAxis::pipeline,
    ParallelAxis::pipeline,
    ParallelAxis::pipeline,
    ParallelAxis::pipeline,
    ParallelAxis::context,
    ParallelAxis::context,
});

/// Turns code that is issued in order into a graph, and fuses compute between two exchanges.
///
/// Every node waits for the frontier: the last compute node, and the exchanges awaited since. So
/// no exchange becomes ready before an earlier one, and every rank issues them in the order of
/// their indices, whatever its speed and its number of streams. That is what rules out deadlock.
class StepWriter {
 public:
  using Nodes = ProgramBuilder::After;

  explicit StepWriter(const Plan& plan) : plan_{plan} {}

  /// Names the compute that follows.
  void begin(std::string_view phase) { phase_ = phase; }

  void compute(std::string_view name, Work work) {
    add_part(name, false, work.seconds - work.host_wait);
    add_part(name, true, work.host_wait);
    pending_ = pending_ + work;
  }

  /// Adds its node to `started`, if it has a partner and something to carry.
  void start(const Exchange& exchange, Nodes& started) {
    if (exchange.bytes == 0 || member_count(exchange.partner, plan_) == 1) return;
    flush();
    // The builder numbers roles here. Real groups and peers are bound rank by rank.
    const std::uint32_t role = index_of(exchange.partner);
    const NodeKind kind = kind_of(exchange.partner);
    const Node node{
        .kind = kind,
        .collective = exchange.collective,
        .axis = kPartnerAxes[role],
        .partner = kind == NodeKind::collective ? builder_.group(role) : builder_.peer({role}),
        .size = whole_bytes(exchange.bytes)};
    started.push_back(builder_.add(node, exchange.name, frontier_));
  }

  /// What follows waits for the nodes, which are taken from the list.
  void finish(Nodes& started) {
    if (started.empty()) return;
    flush();
    if (started.back() >= frontier_set_at_) frontier_.clear();  // It already waits for all that.
    frontier_.insert(frontier_.end(), started.begin(), started.end());
    frontier_set_at_ = builder_.size();
    started.clear();
  }

  void exchange(const Exchange& exchange) {
    start(exchange, started_);
    finish(started_);
  }

  void play(const Script& script) {
    using Kind = Script::Action::Kind;
    for (const Script::Action& action : script.actions()) {
      if (action.kind == Kind::compute) compute(action.name, action.work);
      if (action.kind == Kind::start) start(action.exchange, started_);
      if (action.kind == Kind::finish) finish(started_);
    }
  }

  StageProgram close() {
    flush();
    StageProgram result{builder_.finish()};
    for (const std::uint32_t role : builder_.binding().groups) {
      result.groups.push_back(static_cast<Partner>(role));
    }
    for (const Peer& role : builder_.binding().peers) {
      result.peers.push_back(static_cast<Partner>(role.rank));
    }
    return result;
  }

 private:
  void add_part(std::string_view name, bool on_host, double seconds) {
    if (seconds <= 0) return;
    const auto [entry, is_new] = operations_.try_emplace(
        {std::bit_cast<std::uintptr_t>(phase_.data()), std::bit_cast<std::uintptr_t>(name.data())});
    if (is_new) entry->second = builder_.name(std::string{phase_}.append(" ").append(name));
    auto part = std::ranges::find_if(parts_, [&, number = entry->second](const auto& known) {
      return known.name == number && known.on_host == on_host;
    });
    if (part == parts_.end()) part = parts_.insert(part, {entry->second, on_host});
    part->time = checked_sum(part->time, from_seconds(seconds));
  }

  void flush() {
    if (parts_.empty()) return;
    const Node node{.flops = pending_.flops, .size = whole_bytes(pending_.bytes)};
    frontier_ = {builder_.fused(node, parts_, frontier_)};
    frontier_set_at_ = builder_.size();
    pending_ = {};
    parts_.clear();
  }

  const Plan& plan_;
  ProgramBuilder builder_;
  Nodes frontier_;
  std::uint32_t frontier_set_at_ = 0;  ///< The first node that was added since it last changed.
  Nodes started_;
  Work pending_;
  std::vector<Fusion::Part> parts_;  ///< Of the pending work.
  std::string_view phase_;
  /// By a phase and a name, which are literals: their addresses are much quicker to compare.
  std::map<std::pair<std::uintptr_t, std::uintptr_t>, std::uint32_t> operations_;
};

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
    for (std::uint32_t i = 0; i < order_.size(); ++i) run(order_[i]);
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

  void run(PipelinePass pass) {
    const bool first = index_ == 0 && pass.chunk == 0;
    const bool last = index_ + 1 == plan_.pp && pass.chunk + 1 == plan_.vpp;
    const Bucket* const final_bucket =
        pass.backward ? &stage_[pass.chunk].front() : &stage_[pass.chunk].back();
    out_.begin(pass.backward ? "backward" : "forward");
    if (!(pass.backward ? last : first)) receive(pass.backward);
    for_each_bucket(pass, [&](const Bucket& bucket) {
      if (gathers_weights(pass)) {
        start_gathers(gathers_used_ + 1 + gathers_ahead());
        out_.finish(gathers_[gathers_used_++].nodes);
      }
      if (pass.backward) {
        for (const Block* block : std::views::reverse(bucket.blocks)) out_.play(block->backward);
      } else {
        for (const Block* block : bucket.blocks) out_.play(block->forward);
      }
      // The next stage waits for the send, so it goes ahead of the last bucket's reduction.
      if (&bucket == final_bucket && !(pass.backward ? first : last)) send(pass.backward);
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
