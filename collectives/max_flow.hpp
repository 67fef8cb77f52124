#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace astra::collectives {

struct FlowArc {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  double capacity = 0;
};

/// A graph in which to find one maximum flow after another, from one source.
class MaximumFlow {
 public:
  MaximumFlow(std::uint32_t vertices, std::span<const FlowArc> arcs, std::uint32_t source);
  MaximumFlow(const MaximumFlow&) = delete;
  MaximumFlow& operator=(const MaximumFlow&) = delete;
  ~MaximumFlow();

  void set_capacity(std::size_t arc, double capacity);
  /// The value of the maximum flow from the source to `sink`.
  [[nodiscard]] double into(std::uint32_t sink);
  /// Whether the vertex is on the source's side of the last flow's minimum cut.
  [[nodiscard]] bool is_before_cut(std::uint32_t vertex) const;

 private:
  struct ResidualGraph;
  std::unique_ptr<ResidualGraph> residual_;
};

[[nodiscard]] inline double max_flow(std::uint32_t vertices, std::span<const FlowArc> arcs,
                                     std::uint32_t source, std::uint32_t sink) {
  return MaximumFlow{vertices, arcs, source}.into(sink);
}

}  // namespace astra::collectives
