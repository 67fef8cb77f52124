#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "workloads/chakra/stream_order.hpp"
#include "workloads/workload.hpp"

namespace astra::workloads {

/// The trace nodes of one file, in its order, as operations that still name each other by id.
struct TraceGraph {
  struct Parent {
    std::uint64_t id;
    std::uint32_t child;  ///< A position in the file.
  };

  std::vector<std::uint64_t> ids;
  std::vector<Operation> ops;
  std::vector<std::string> names;
  std::vector<Parent> data_parents;
  std::vector<Parent> control_parents;
  std::vector<StreamOp> on_streams;
  std::vector<std::shared_ptr<const Splits>> splits;

  [[nodiscard]] const std::string& name_of(std::uint32_t op) const { return names[ops[op].name]; }
};

struct LinkedGraph {
  Program program;
  std::int64_t dropped_control_edges = 0;
};

/// Orders the operations by id and links them. A fault in the data edges is an error. A control
/// edge is dropped if it names no trace node or lies on a cycle, as many in PyTorch's traces do.
/// Operations on the device's streams are then put in order.
[[nodiscard]] LinkedGraph link_graph(TraceGraph graph, const std::string& file);

}  // namespace astra::workloads
