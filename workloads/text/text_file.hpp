#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/warnings.hpp"
#include "workloads/workload.hpp"

// A text workload as it is written: one row for each layer of one rank.

namespace astra::workloads {

/// The word on the first line, which chooses the training loop.
enum class TextType : std::uint8_t {
  data,
  model,
  micro,
  inference,
  data_model,
  model_data,
  customized,
  dlrm,
  dlrm_enhanced,
  transformer,
  recomputing_transformer,
};

/// Which tool wrote the file, which decides what an all-gather's size means.
enum class TextDialect : std::uint8_t {
  astra_sim,   ///< An all-gather's size is one shard.
  simai,       ///< An all-gather's size is the gathered total.
  early_aicb,  ///< Sizes are as in SimAI, though the header is ASTRA-sim's.
};

/// The ranks that a collective spans.
enum class TextScope : std::uint8_t {
  none,
  all,
  first_side,
  other_sides,
  model,
  data,
  expert,
  expert_data,
};

struct TextCollective {
  CollectiveKind kind = CollectiveKind::all_reduce;
  std::optional<TextScope> scope;  ///< The ranks that it spans, if a suffix of its name says.
};

/// A layer's forward pass, input gradient or weight gradient.
struct TextStep {
  Time compute{};
  std::optional<TextCollective> collective;
  Bytes size;
};

struct TextLayer {
  std::string name;
  TextStep forward;
  TextStep input;
  TextStep weight;
  Time update_delay{};
  TextType type = TextType::data;  ///< The file's type, unless that is `customized`.
};

/// A whole text workload: the values of its first line, and its rows.
struct TextFile {
  Location header;
  TextType type = TextType::data;
  TextDialect dialect = TextDialect::astra_sim;
  std::uint32_t ranks = 0;  ///< 0 if the file does not say.
  std::uint32_t model_group = 1;
  std::uint32_t expert_group = 1;
  std::uint32_t stages = 1;
  std::uint32_t virtual_stages = 1;
  std::uint32_t micro_batches = 1;
  bool has_backward_pass = true;  ///< AICB marks inference with "mode: 1", under a training type.
  std::optional<Bytes> stage_message;
  /// In the DLRM types, the last layer of the bottom MLP. A top layer follows it.
  std::uint32_t last_bottom_layer = 0;
  /// For each layer, the first of the layers that run forward again before its backward pass.
  std::vector<std::uint32_t> recompute_from;
  std::vector<TextLayer> layers;  ///< There is at least one.
};

[[nodiscard]] TextFile parse_text_workload(std::string_view text, const std::string& path,
                                           Warnings& warnings);

}  // namespace astra::workloads
