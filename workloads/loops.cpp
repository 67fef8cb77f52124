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

Program in_a_loop(Program program, std::uint32_t times) {
  const Dependencies& order = program.dependencies;
  const std::uint32_t last = size32(program.nodes) + 1;
  std::vector<Dependencies::Edge> edges{{0, last}};
  for (std::uint32_t node = 0; node < program.nodes.size(); ++node) {
    if (order.waits()[node] == 0) edges.push_back({0, node + 1});
    if (order.successors(node).empty()) edges.push_back({node + 1, last});
    for (const std::uint32_t next : order.successors(node)) edges.push_back({node + 1, next + 1});
  }
  std::vector<Dependencies::Loop> loops;
  loops.reserve(order.loops().size() + 1);
  for (const Dependencies::Loop& loop : order.loops()) {
    loops.push_back({loop.first + 1, loop.last + 1, loop.times});
  }
  loops.push_back({0, last, times});
  const Node mark{.kind = NodeKind::wait, .name = size32(program.names)};
  program.names.emplace_back("step");
  program.nodes.insert(program.nodes.begin(), mark);
  program.nodes.push_back(mark);
  program.dependencies = {last + 1, edges, std::move(loops)};
  return program;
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

Workload repeated(Workload workload, std::uint32_t times) {
  for (auto& program : workload.programs) {
    program = std::make_shared<const Program>(in_a_loop(*program, times));
  }
  return workload;
}

}  // namespace astra
