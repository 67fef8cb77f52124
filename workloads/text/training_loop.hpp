#pragma once

#include <cstdint>
#include <vector>

#include "workloads/read_workload.hpp"
#include "workloads/text/layout.hpp"
#include "workloads/text/stream.hpp"

namespace astra::workloads {

/// The layers from `first` up to, and not including, `end`.
struct LayerRange {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
};

/// Puts a text workload's layers on a stream, in the way of its type. In the stream's builder, the
/// index of a group is a TextScope.
class TrainingLoop {
 public:
  /// The file, the layout and the stream must outlive this.
  TrainingLoop(const TextFile& file, const TextLayout& layout, const WorkloadFiles& options,
               StepStream& stream);

  /// Writes the forward pass of these layers.
  void forward(LayerRange layers);
  /// Writes their backward pass, from the last layer down to the first.
  void backward(LayerRange layers);

  /// The collectives that were omitted because their group is a single rank.
  [[nodiscard]] std::int64_t lone_collectives() const { return lone_collectives_; }
  /// The collectives that were omitted because this type of workload does not run their column.
  [[nodiscard]] std::int64_t unused_collectives() const { return unused_collectives_; }

 private:
  enum class Column : std::uint8_t { forward, input, weight };

  void compute(std::uint32_t layer, Column column);
  /// Returns the operation to wait for, or `kNone` if the collective does not run.
  std::uint32_t start(std::uint32_t layer, Column column, Urgency urgency);
  void forward_layer(std::uint32_t layer);
  void backward_weights_first(std::uint32_t layer);
  void backward_inputs_first(std::uint32_t layer);
  [[nodiscard]] bool is_dlrm() const;

  const TextFile* file_;
  const TextLayout* layout_;
  StepStream* stream_;
  Urgency usual_;
  /// Each layer's weight update, from the pass before.
  std::vector<std::uint32_t> weight_updates_;
  /// DLRM's all-to-all of embeddings, while it is in progress.
  std::uint32_t embeddings_ = kNone;
  std::int64_t lone_collectives_ = 0;
  std::int64_t unused_collectives_ = 0;
};

}  // namespace astra::workloads
