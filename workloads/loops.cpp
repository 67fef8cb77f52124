#include "workloads/loops.hpp"

#include <utility>

namespace astra {
namespace {

bool marks_loop(const Program& program, std::uint32_t node) {
  const std::uint32_t loop = program.dependencies.loop_of(node);
  if (loop == kNone || program.nodes[node].kind != NodeKind::wait) return false;
  const auto& [first, last, times] = program.dependencies.loops()[loop];
  return node == first || node == last;
}

}  // namespace

std::int64_t runs_of(const Program& program, std::uint32_t node) {
  return marks_loop(program, node) ? 0 : program.dependencies.runs(node);
}

std::int64_t node_count(const Program& program) {
  if (program.dependencies.loops().empty()) return std::ssize(program.nodes);
  std::int64_t count = 0;
  for (std::uint32_t node = 0; node < program.nodes.size(); ++node) count += runs_of(program, node);
  return count;
}

Program unrolled(const Program& program) {
  const Dependencies& order = program.dependencies;
  Program flat = program;
  flat.nodes.clear();
  std::vector<Dependencies::Edge> edges;
  std::vector<std::vector<std::uint32_t>> awaited(program.nodes.size());  // Nodes of `flat`.
  std::vector<std::uint32_t> rounds(order.loops().size());
  for (std::uint32_t node = 0; node < program.nodes.size();) {
    std::vector<std::uint32_t> ends = std::exchange(awaited[node], {});
    if (!marks_loop(program, node)) {
      for (const std::uint32_t before : ends) edges.push_back({before, size32(flat.nodes)});
      ends = {size32(flat.nodes)};
      flat.nodes.push_back(program.nodes[node]);
    }
    if (const std::uint32_t loop = order.loop_of(node);
        loop != kNone && order.loops()[loop].last == node) {
      if (++rounds[loop] < order.loops()[loop].times) {
        node = order.loops()[loop].first;
        awaited[node] = std::move(ends);
        continue;
      }
      rounds[loop] = 0;
    }
    for (const std::uint32_t next : order.successors(node)) {
      awaited[next].insert(awaited[next].end(), ends.begin(), ends.end());
    }
    ++node;
  }
  flat.dependencies = {size32(flat.nodes), edges};
  return flat;
}

Workload unrolled(Workload workload) {
  for (auto& program : workload.programs) {
    if (program->dependencies.loops().empty()) continue;
    program = std::make_shared<const Program>(unrolled(*program));
  }
  return workload;
}

}  // namespace astra
