#include "workloads/transformer/step/block/builder.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace astra::workloads {
namespace {

/// Whether the op is a collective between nodes, whose sends the hosts' proxy threads must post.
/// The kernels that dispatch tokens to experts drive the NICs themselves.
bool joins_nodes(const CommOp& comm_op, const Plan& plan) {
  if (comm_op.partner == Partner::tensor_group) return plan.tp > plan.fast_domain;
  return comm_op.partner == Partner::context_group && plan.tp * plan.cp > plan.fast_domain;
}

}  // namespace

BlockBuilder::BlockBuilder(const Model& of_model, const Plan& of_plan, const Roofline& on_roofline,
                           Role role)
    : model{of_model},
      plan{of_plan},
      roofline{on_roofline},
      hidden{static_cast<double>(model.hidden)},
      tokens{static_cast<double>(plan.micro_batch) * plan.seq_len / plan.cp},
      own_tokens{plan.sequence_parallel ? tokens / plan.tp : tokens},
      fp8{role != Role::end && plan.precision == Precision::fp8},
      block{plan},
      role_{role} {}

double BlockBuilder::tensor_share(double count) const { return std::ceil(count / plan.tp); }

CommOp BlockBuilder::gather(double bytes) {
  return {"tensor all-gather", Partner::tensor_group, bytes, CollectiveKind::all_gather};
}

CommOp BlockBuilder::sum(double bytes) const {
  if (!plan.sequence_parallel) {
    return {"tensor all-reduce", Partner::tensor_group, bytes, CollectiveKind::all_reduce};
  }
  return {"tensor reduce-scatter", Partner::tensor_group, bytes, CollectiveKind::reduce_scatter};
}

std::uint32_t BlockBuilder::tensor_pieces() const {
  return plan.overlap_tensor == TensorOverlap::full ? plan.tp : 1;
}

bool BlockBuilder::repeats(LayerParts parts) const {
  return role_ == Role::recomputed_layer &&
         (plan.recompute == Recompute::full || (parts & plan.selective_parts) != 0);
}

BlockOperation& BlockBuilder::add(LayerParts parts, double saved_bytes) {
  const OpSequence empty{plan};
  operations_.push_back({.parts = parts,
                         .saved_bytes = saved_bytes,
                         .forward = empty,
                         .backward = empty,
                         .input_gradient = empty,
                         .weight_gradient = empty,
                         .alternate = empty});
  return operations_.back();
}

Work BlockBuilder::streamed(StreamedKernels kernels) const {
  return roofline.stream(kernels.bytes / kernels.launches) * kernels.launches;
}

BlockOperation& BlockBuilder::elementwise(std::string_view name, LayerParts parts,
                                          double result_bytes, const ElementwiseCost& cost) {
  // Where only the results of some GEMMs are kept, all that lies between them is repeated.
  BlockOperation& operation = add(parts | kAlternateGemms, result_bytes + cost.saved_bytes);
  operation.forward.compute(name, streamed(cost.forward));
  operation.backward.compute(name, streamed(cost.backward));
  block.scratch_bytes = std::max(block.scratch_bytes, cost.scratch_bytes);
  return operation;
}

void BlockBuilder::add_weights(double count) {
  block.weights.dense += count;
  if (plan.lora_rank == 0) block.trained.dense += count;
}

void BlockBuilder::norm(double vectors, double width) {
  add_weights((model.biases & kNormBiases) != 0 ? 2 * width : width);
  const double elements = vectors * width;
  elementwise("norm", kNorms, elements * operand_bytes(), norm_cost(plan, elements));
}

/// An adapter is two thin matrices in 16 bits, whose product is added to the frozen one's.
void BlockBuilder::add_adapter(LinearCost& cost, double rows, double in, double count) const {
  const double rank = plan.lora_rank;
  const double summed = 2 * plan.gradient_bytes();
  const auto gemm = [&](double height, double width, double inner, double result_bytes) {
    return roofline.gemm({.rows = height,
                          .columns = width,
                          .inner = inner,
                          .count = count,
                          .result_bytes = result_bytes});
  };
  cost.forward = cost.forward + gemm(rows, rank, in, 2) + gemm(rows, cost.out, rank, 4);
  cost.input_gradient =
      cost.input_gradient + gemm(rows, rank, cost.out, 2) + gemm(rows, in, rank, 4);
  cost.weight_gradient = gemm(in, rank, rows, summed) + gemm(rank, cost.out, rows, summed);
}

LinearCost BlockBuilder::linear(double Weights::* kind, const WeightMatrix& matrix, double rows,
                                double count) {
  const double in = matrix.in;
  double out = 0;
  double alternate = 0;
  for (const double width : matrix.outs) {
    out += width;
    if (width > 0 && ++matrices_ % 2 == 0) alternate += width;
  }
  const bool has_bias = (model.biases & matrix.bias) != 0;
  const double weights = count * (has_bias ? in + 1 : in) * out;
  const bool is_frozen = plan.lora_rank > 0;
  block.weights.*kind += weights;
  if (fp8) block.fp8_weights += count * in * out;
  block.scratch_bytes =
      std::max(block.scratch_bytes, 2 * ((count * rows * (in + out)) + (is_frozen ? 0 : in * out)));

  LinearCost cost{
      .forward =
          roofline.gemm({.rows = rows, .columns = out, .inner = in, .count = count, .fp8 = fp8}),
      .input_gradient =
          roofline.gemm({.rows = rows, .columns = in, .inner = out, .count = count, .fp8 = fp8}),
      .out = out,
      .alternate_share = repeats(kAlternateGemms) ? alternate / out : 0};
  // Experts' GEMMs run side by side, but each is a call of its own.
  cost.forward.launches = cost.input_gradient.launches = count;
  if (!is_frozen) {
    block.trained.*kind += weights;
    // A weight's gradient is added to the sum over micro-batches, which is read and written.
    cost.weight_gradient = roofline.gemm({.rows = in,
                                          .columns = out,
                                          .inner = rows,
                                          .count = count,
                                          .fp8 = fp8,
                                          .result_bytes = 2 * plan.gradient_bytes()});
    cost.weight_gradient.launches = count;
    // The GEMM adds a bias as it goes, but a bias's gradient is a sum of its own.
    if (has_bias) {
      cost.weight_gradient = cost.weight_gradient + roofline.stream(2 * count * rows * out);
    }
  } else if (role_ != Role::end) {
    const double adapter = count * plan.lora_rank * (in + out);
    block.weights.*kind += adapter;
    block.trained.*kind += adapter;
    add_adapter(cost, rows, in, count);
  }
  return cost;
}

void BlockBuilder::cast(OpSequence& sequence, double elements, double tensors) const {
  if (!fp8) return;
  Work work = roofline.stream(4 * elements);
  work.launches = tensors;
  sequence.compute("fp8 cast", work);
}

BlockOperation& BlockBuilder::whole_linear(const WeightMatrix& matrix) {
  const LinearCost cost = linear(&Weights::dense, matrix, own_tokens);
  BlockOperation& operation = add(matrix.parts, 2 * own_tokens * cost.out);
  operation.forward.compute(matrix.name, cost.forward);
  operation.backward.compute(matrix.name, cost.input_gradient + cost.weight_gradient);
  operation.alternate.compute(matrix.name, cost.forward * cost.alternate_share);
  operation.alternate_share = cost.alternate_share;
  if (!cost.trains()) return operation;
  operation.input_gradient.compute(matrix.name, cost.input_gradient);
  operation.weight_gradient.compute(matrix.name, cost.weight_gradient);
  block.deferred_bytes += own_tokens * (matrix.in + cost.out) * operand_bytes();
  return operation;
}

BlockOperation& BlockBuilder::column_linear(const WeightMatrix& matrix) {
  const std::string_view name = matrix.name;
  const LinearCost cost = linear(&Weights::dense, matrix, tokens);
  const bool overlap = plan.overlap_tensor != TensorOverlap::none;
  const std::uint32_t pieces = plan.sequence_parallel ? tensor_pieces() : 1;
  const CommOp input = gather(plan.sequence_parallel ? tokens * matrix.in * operand_bytes() : 0);
  const CommOp input_gradient = sum(2 * tokens * matrix.in);
  BlockOperation& operation = add(matrix.parts, 2 * tokens * cost.out);
  cast(operation.forward, own_tokens * matrix.in);
  operation.forward.fed_by({input}, name, cost.forward, pieces);
  if (cost.alternate_share > 0) {
    operation.alternate_share = cost.alternate_share;
    cast(operation.alternate, own_tokens * matrix.in);
    operation.alternate.fed_by({input}, name, cost.forward * cost.alternate_share, pieces);
  }
  // With no GEMM for the weights beside it, the sum can only follow its own GEMM closely.
  OpSequence& alone = cost.trains() ? operation.input_gradient : operation.backward;
  cast(alone, tokens * cost.out);
  alone.feeding({input_gradient}, name, cost.input_gradient, pieces);
  if (!cost.trains()) return operation;
  operation.weight_gradient.fed_by({input}, name, cost.weight_gradient, pieces);
  block.deferred_bytes += ((own_tokens * matrix.in) + (tokens * cost.out)) * operand_bytes();
  cast(operation.backward, tokens * cost.out);
  // Megatron always gathers this in the background, and other software keeps the gathered input.
  operation.backward.beside({input}, name, cost.input_gradient, true);
  operation.backward.beside({input_gradient}, name, cost.weight_gradient, overlap);
  return operation;
}

void BlockBuilder::row_linear(const WeightMatrix& matrix) {
  const std::string_view name = matrix.name;
  const LinearCost cost = linear(&Weights::dense, matrix, tokens);
  const std::uint32_t pieces = plan.sequence_parallel ? tensor_pieces() : 1;
  const CommOp gradient = gather(plan.sequence_parallel ? tokens * cost.out * operand_bytes() : 0);
  // A repeated residual reads the sum. It is kept, unless the GEMM is repeated and sends
  // nothing.
  const bool keeps_sum = repeats(kAlternateGemms) && (cost.alternate_share == 0 || plan.tp > 1);
  BlockOperation& operation = add(matrix.parts, keeps_sum ? 2 * own_tokens * cost.out : 0);
  cast(operation.forward, tokens * matrix.in);
  operation.forward.feeding({sum(2 * tokens * cost.out)}, name, cost.forward, pieces);
  if (cost.alternate_share > 0) {
    cast(operation.alternate, tokens * matrix.in);
    operation.alternate.compute(name, cost.forward);
  }
  cast(operation.input_gradient, own_tokens * cost.out);
  operation.input_gradient.fed_by({gradient}, name, cost.input_gradient, pieces);
  operation.backward = operation.input_gradient;
  operation.backward.compute(name, cost.weight_gradient);
  // Until its own pass, a rank keeps only its own tokens' gradient, as it does with an input.
  operation.weight_gradient.fed_by({gradient}, name, cost.weight_gradient, pieces);
  block.deferred_bytes += ((tokens * matrix.in) + (own_tokens * cost.out)) * operand_bytes();
}

/// The host runs ahead of the device within a pass, so they are compared over all of it.
void BlockBuilder::add_software_costs(OpSequence& pass) const {
  Work kernels;
  double communicated = 0;
  double between_nodes = 0;
  for (const OpSequence::Action& action : pass.actions()) {
    kernels = kernels + action.work;
    if (action.kind != OpSequence::Action::Kind::start) continue;
    const CommOp& comm_op = action.comm_op;
    // Forwarding is one kernel with both parts of its all-to-all.
    kernels.launches += comm_op.with_next ? -1 : 1;
    communicated += staged_bytes(comm_op, plan);
    if (joins_nodes(comm_op, plan)) ++between_nodes;
  }
  const Work comm_copies = roofline.comm_copies(communicated);
  pass.compute("communication copies", comm_copies);
  pass.compute("launches", roofline.wait_for_host(kernels + comm_copies));
  pass.compute("exchange", roofline.wait_for_hosts(between_nodes));
  pass.compute("jitter", roofline.wait_for_slowest(pass.work()));
}

Block BlockBuilder::finish() && {
  // Software that knows what the backward pass reads repeats nothing after the last of that.
  std::size_t needed = operations_.size();
  while (plan.stack.trims_recompute && needed > 0 && operations_[needed - 1].saved_bytes == 0)
    --needed;
  for (std::size_t index = 0; index < operations_.size(); ++index) {
    const BlockOperation& operation = operations_[index];
    block.forward.append(operation.forward);
    if (index >= needed) continue;
    const bool repeated = repeats(operation.parts);
    block.backward.append(repeated ? operation.forward : operation.alternate);
    const double share = repeated ? 1 : operation.alternate_share;
    block.recomputed_bytes += share * operation.saved_bytes;
    block.saved_bytes += (1 - share) * operation.saved_bytes;
  }
  block.input_gradient = block.backward;
  for (const BlockOperation& operation : std::views::reverse(operations_)) {
    block.backward.append(operation.backward);
    const bool splits = !operation.weight_gradient.actions().empty();
    block.input_gradient.append(splits ? operation.input_gradient : operation.backward);
    block.weight_gradient.append(operation.weight_gradient);
  }
  for (OpSequence* pass :
       {&block.forward, &block.backward, &block.input_gradient, &block.weight_gradient}) {
    add_software_costs(*pass);
  }
  return std::move(block);
}

}  // namespace astra::workloads
