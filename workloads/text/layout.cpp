#include "workloads/text/layout.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace astra::workloads {

TextLayout::TextLayout(const TextFile& file, std::uint32_t ranks, std::uint32_t first_side)
    : file_{&file}, ranks_per_stage_{ranks / file.stages}, first_side_{first_side} {
  const auto require_divides = [&](std::uint32_t part, std::string_view what, std::uint32_t whole,
                                   std::string_view of) {
    if (whole % part == 0) return;
    throw InputError{file.header,
                     fmt::format("{} of {} does not divide {} {}", what, part, whole, of),
                     "change this line, or run on another number of NPUs"};
  };
  require_divides(file.stages, "a pipeline", ranks, "ranks");
  require_divides(file.model_group, "a model-parallel group", ranks_per_stage_,
                  file.stages == 1 ? "ranks" : "ranks a stage");
  require_divides(file.expert_group, "an expert-parallel group",
                  ranks_per_stage_ / file.model_group, "data-parallel ranks");
  if (std::ranges::any_of(file.layers, [](const TextLayer& layer) {
        return layer.type == TextType::data_model || layer.type == TextType::model_data;
      })) {
    require_divides(first_side, "the network's first dimension", ranks, "ranks");
  }
}

GroupShape TextLayout::shape(TextScope scope) const {
  const std::uint32_t model = file_->model_group;
  const std::uint32_t data = ranks_per_stage_ / model;
  const std::uint32_t expert = file_->expert_group;
  switch (scope) {
    case TextScope::none:
      break;
    case TextScope::all:
      return {ranks_per_stage_, 1, "all ranks"};
    case TextScope::first_side:
      return {first_side_, 1, "first dimension"};
    case TextScope::other_sides:
      return {ranks_per_stage_ / first_side_, first_side_, "upper dimensions"};
    case TextScope::model:
      return {model, 1, "model group"};
    case TextScope::data:
      return {data, model, "data group"};
    case TextScope::expert:
      return {expert, model, "expert group"};
    case TextScope::expert_data:
      return {data / expert, model * expert, "expert data group"};
  }
  return {};
}

TextScope TextLayout::activation_scope(std::uint32_t layer, const TextCollective& what) const {
  if (what.scope) return *what.scope;
  switch (file_->layers[layer].type) {
    case TextType::model:
    case TextType::inference:
    case TextType::dlrm:
    case TextType::dlrm_enhanced:
      return TextScope::all;
    case TextType::data_model:
      return TextScope::first_side;
    case TextType::model_data:
      return TextScope::other_sides;
    case TextType::transformer:
    case TextType::recomputing_transformer: {
      // AICB's DeepSpeed files have no model group, and gather ZeRO's weights in these columns.
      const bool is_sharded = file_->dialect == TextDialect::early_aicb &&
                              file_->model_group == 1 && what.kind == CollectiveKind::all_gather;
      return is_sharded ? TextScope::all : TextScope::model;
    }
    default:
      return TextScope::none;
  }
}

TextScope TextLayout::weight_scope(std::uint32_t layer, const TextCollective& what) const {
  if (what.scope) return *what.scope;
  switch (file_->layers[layer].type) {
    case TextType::model:
    case TextType::inference:
      return TextScope::none;
    case TextType::data_model:
      return TextScope::other_sides;
    case TextType::model_data:
      return TextScope::first_side;
    default:
      return file_->model_group == 1 && file_->stages == 1 ? TextScope::all : TextScope::data;
  }
}

}  // namespace astra::workloads
