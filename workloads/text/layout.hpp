#pragma once

#include <cstdint>
#include <string_view>

#include "workloads/text/text_file.hpp"

namespace astra::workloads {

/// The groups of one scope: each has `size` ranks at `stride`.
struct GroupShape {
  std::uint32_t size = 1;
  std::uint32_t stride = 1;
  std::string_view label;
};

/// How a text workload divides its ranks. The model group is innermost and the stage outermost.
class TextLayout {
 public:
  /// Refuses degrees that do not divide the ranks. `file` must outlive this.
  TextLayout(const TextFile& file, std::uint32_t ranks, std::uint32_t first_side);

  [[nodiscard]] std::uint32_t ranks_per_stage() const { return ranks_per_stage_; }
  [[nodiscard]] GroupShape shape(TextScope scope) const;

  /// The scope of a layer's forward or input-gradient collective.
  [[nodiscard]] TextScope activation_scope(std::uint32_t layer, const TextCollective& what) const;
  [[nodiscard]] TextScope weight_scope(std::uint32_t layer, const TextCollective& what) const;

 private:
  const TextFile* file_;
  std::uint32_t ranks_per_stage_;
  std::uint32_t first_side_;
};

}  // namespace astra::workloads
