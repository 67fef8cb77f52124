#include "workloads/text/training_loop.hpp"

#include <array>
#include <utility>

#include <fmt/core.h>

namespace astra::workloads {
namespace {

constexpr std::array kTextColumns{&TextLayer::forward, &TextLayer::input, &TextLayer::weight};
constexpr std::array<std::string_view, 3> kTextColumnNames{"forward", "input gradient",
                                                           "weight gradient"};

}  // namespace

TrainingLoop::TrainingLoop(const TextFile& file, const TextLayout& layout,
                           const WorkloadFiles& options, StepStream& stream)
    : file_{&file},
      layout_{&layout},
      stream_{&stream},
      usual_{options.last_in_first_out ? Urgency::last_in_first_out : Urgency::first_in_first_out},
      weight_updates_(file.layers.size(), kNone) {}

void TrainingLoop::forward(LayerRange layers) {
  if (file_->type == TextType::micro) {
    for (std::uint32_t layer = layers.first; layer < layers.end; ++layer) {
      start(layer, Column::weight, usual_);
    }
    return;
  }
  for (std::uint32_t layer = layers.first; layer < layers.end; ++layer) {
    stream_->wait_for(weight_updates_[layer]);
    forward_layer(layer);
  }
}

void TrainingLoop::backward(LayerRange layers) {
  if (!file_->has_backward_pass) return;
  for (std::uint32_t layer = layers.end; layer-- > layers.first;) {
    if (file_->type == TextType::data || is_dlrm()) {
      backward_weights_first(layer);
    } else {
      backward_inputs_first(layer);
    }
  }
}

void TrainingLoop::forward_layer(std::uint32_t layer) {
  compute(layer, Column::forward);
  if (!is_dlrm()) {
    stream_->wait_for(start(layer, Column::forward, usual_));
    return;
  }
  // The embeddings travel while the bottom layers run.
  if (layer == 0) embeddings_ = start(0, Column::forward, Urgency::highest);
  if (layer == file_->last_bottom_layer) stream_->wait_for(embeddings_);
}

void TrainingLoop::backward_weights_first(std::uint32_t layer) {
  compute(layer, Column::weight);
  weight_updates_[layer] = start(layer, Column::weight, usual_);
  if (layer > 0) compute(layer, Column::input);
  if (is_dlrm() && layer == file_->last_bottom_layer + 1) {
    embeddings_ = start(0, Column::input, Urgency::highest);
  }
  if (file_->type == TextType::dlrm && layer == 0) stream_->wait_for(embeddings_);
}

void TrainingLoop::backward_inputs_first(std::uint32_t layer) {
  const bool is_recomputing = file_->type == TextType::recomputing_transformer;
  for (std::uint32_t again = file_->recompute_from[layer]; again < layer; ++again) {
    forward_layer(again);
  }
  compute(layer, Column::input);
  std::uint32_t gradient = kNone;
  if (layer > 0 || is_recomputing || file_->type == TextType::transformer) {
    gradient = start(layer, Column::input, Urgency::last_in_first_out);
  }
  if (is_recomputing && file_->dialect != TextDialect::astra_sim) {
    stream_->wait_for(std::exchange(gradient, kNone));
  }
  compute(layer, Column::weight);
  weight_updates_[layer] = start(layer, Column::weight, Urgency::first_in_first_out);
  stream_->wait_for(gradient);
}

void TrainingLoop::compute(std::uint32_t layer, Column column) {
  const TextLayer& row = file_->layers[layer];
  stream_->compute(fmt::format("{} {}", row.name, kTextColumnNames[index_of(column)]),
                   (row.*kTextColumns[index_of(column)]).compute);
}

std::uint32_t TrainingLoop::start(std::uint32_t layer, Column column, Urgency urgency) {
  const TextLayer& row = file_->layers[layer];
  const TextStep& step = row.*kTextColumns[index_of(column)];
  if (!step.collective || step.size == Bytes{}) return kNone;
  const TextScope scope = column == Column::weight
                              ? layout_->weight_scope(layer, *step.collective)
                              : layout_->activation_scope(layer, *step.collective);
  if (scope == TextScope::none) {
    ++unused_collectives_;
    return kNone;
  }
  const std::uint32_t members = layout_->shape(scope).size;
  if (members == 1) {
    ++lone_collectives_;
    return kNone;
  }

  Operation op{.kind = OpKind::collective,
               .collective = step.collective->kind,
               .axis = column == Column::weight ? ParallelAxis::data : ParallelAxis::tensor,
               .partner = stream_->builder().group(index_of(scope)),
               .size = step.size};
  if (scope == TextScope::expert) op.axis = ParallelAxis::expert;
  if (scope == TextScope::data || scope == TextScope::expert_data) op.axis = ParallelAxis::data;
  if (op.collective == CollectiveKind::all_gather && file_->dialect == TextDialect::astra_sim) {
    op.size = op.size * members;
  }
  const std::string name = fmt::format("{} {} {}", row.name, kTextColumnNames[index_of(column)],
                                       name_of(op.collective, kCollectiveKinds));
  return stream_->start(op, name, urgency, row.update_delay);
}

bool TrainingLoop::is_dlrm() const {
  return file_->type == TextType::dlrm || file_->type == TextType::dlrm_enhanced;
}

}  // namespace astra::workloads
