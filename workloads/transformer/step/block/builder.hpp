#pragma once

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <string_view>

#include "workloads/transformer/step/block.hpp"
#include "workloads/transformer/step/block/elementwise.hpp"

namespace astra::workloads {

/// One operation of a block, as each kind of pass runs it.
struct BlockOperation {
  LayerParts parts = 0;    ///< Selective recomputation repeats it if it names any of these.
  double saved_bytes = 0;  ///< The bytes of its results that some backward pass reads.
  OpSequence forward;
  OpSequence backward;
  // Only an operation that has weights fills these two. For any other, `backward` is the input
  // gradient.
  OpSequence input_gradient;
  OpSequence weight_gradient;
  /// Where every second GEMM is recomputed, these are that part of `forward` and its share of the
  /// results.
  OpSequence alternate;
  double alternate_share = 0;
};

/// A GEMM with weights, in the shape that one rank has.
struct WeightMatrix {
  std::string_view name;
  LayerParts parts = 0;
  double in = 0;
  /// The widths of the matrices that are multiplied side by side, such as a gate's and a value's.
  std::initializer_list<double> outs;
  Biases bias = 0;  ///< The matrix has a bias if the model's `biases` include these.
};

/// The three GEMMs of a weight matrix, with those of its adapter and its bias.
struct LinearCost {
  Work forward;
  Work input_gradient;
  Work weight_gradient;  ///< No work if the matrix is frozen.
  double out = 0;
  /// The share of the columns that are of every second matrix of the layer.
  double alternate_share = 0;

  [[nodiscard]] bool trains() const { return weight_gradient.seconds > 0; }
};

/// Lists a block's operations in forward order, each with its backward pass.
class BlockBuilder {
 public:
  enum class Role : std::uint8_t { end, layer, recomputed_layer };

  BlockBuilder(const Model& of_model, const Plan& of_plan, const Roofline& on_roofline, Role role);

  const Model& model;
  const Plan& plan;
  const Roofline& roofline;
  const double hidden;
  const double tokens;      ///< The tokens of a micro-batch that the rank's tensor group works on.
  const double own_tokens;  ///< The tokens that the rank holds of the residual stream.
  const bool fp8;           ///< The block's GEMMs with weights are in fp8.
  Block block;              ///< Its passes are written by `finish`.

  /// One tensor rank's share of a count. It rounds up: a vocabulary is padded, and with fewer KV
  /// heads than ranks each holds a copy.
  [[nodiscard]] double tensor_share(double count) const;
  /// The bytes of an element that a weight multiplies, as it is gathered and saved.
  [[nodiscard]] double operand_bytes() const { return fp8 ? 1 : 2; }
  /// The tensor group's all-gather.
  [[nodiscard]] static CommOp gather(double bytes);
  /// The tensor group's collective that sums its ranks' partial results.
  [[nodiscard]] CommOp sum(double bytes) const;

  /// Appends an empty operation. References to earlier ones stay valid.
  BlockOperation& add(LayerParts parts, double saved_bytes);
  /// Appends an element-wise operation. Its `result_bytes` are kept for the backward pass of what
  /// follows.
  BlockOperation& elementwise(std::string_view name, LayerParts parts, double result_bytes,
                              const ElementwiseCost& cost);
  /// Counts weights that no GEMM accounts for, which adapters leave frozen.
  void add_weights(double count);
  /// Appends a norm of `vectors` of `width` each, with one weight for each place in a vector.
  void norm(double vectors, double width);

  /// Counts the weights of `count` such matrices, each for `rows` tokens, and returns their cost.
  /// `kind` says which ranks hold them too.
  LinearCost linear(double Weights::* kind, const WeightMatrix& matrix, double rows,
                    double count = 1);
  /// In fp8, a GEMM's input and its result's gradient are first cast, plain and transposed.
  /// Each of `tensors` has its own scale, and so its own launch.
  void cast(OpSequence& sequence, double elements, double tensors = 1) const;

  /// Appends a replicated linear layer: every rank holds the matrix, and multiplies its own tokens.
  BlockOperation& whole_linear(const WeightMatrix& matrix);
  /// Appends a column-parallel linear layer. Only the input of a rank's own tokens is saved, so the
  /// backward pass gathers it again.
  BlockOperation& column_linear(const WeightMatrix& matrix);
  /// Appends a row-parallel linear layer, whose results are summed into the residual stream.
  void row_linear(const WeightMatrix& matrix);

  [[nodiscard]] Block finish() &&;

 private:
  [[nodiscard]] std::uint32_t tensor_pieces() const;
  [[nodiscard]] bool repeats(LayerParts parts) const;
  [[nodiscard]] Work streamed(StreamedKernels kernels) const;
  void add_adapter(LinearCost& cost, double rows, double in, double count) const;
  void add_software_costs(OpSequence& pass) const;

  Role role_;
  std::uint32_t matrices_ = 0;  ///< The weight matrices that have been added.
  std::deque<BlockOperation> operations_;
};

}  // namespace astra::workloads
