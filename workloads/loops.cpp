#include "workloads/loops.hpp"

#include <functional>
#include <queue>
#include <string>
#include <utility>

namespace astra::workloads {
namespace {

bool marks_loop(const Program& program, std::uint32_t op) {
  const std::uint32_t loop = program.dependencies.loop_of(op);
  if (loop == kNone || program.ops[op].kind != OpKind::wait) return false;
  const auto& [first, last, times] = program.dependencies.loops()[loop];
  return op == first || op == last;
}

/// Renumbers the operations of a trace so that every edge leads to a later one, as loops require.
/// They keep their order where they can.
Program in_dependency_order(Program program) {
  const Dependencies& order = program.dependencies;
  if (!order.loops().empty()) return program;
  std::vector<std::uint32_t> waits{order.waits().begin(), order.waits().end()};
  std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> ready;
  for (std::uint32_t op = 0; op < waits.size(); ++op) {
    if (waits[op] == 0) ready.push(op);
  }
  std::vector<Operation> ops;
  std::vector<std::uint32_t> numbers(waits.size());
  std::vector<Dependencies::Edge> edges;
  while (!ready.empty()) {
    const std::uint32_t op = ready.top();
    ready.pop();
    numbers[op] = size32(ops);
    ops.push_back(program.ops[op]);
    for (const std::uint32_t next : order.successors(op)) {
      edges.push_back({op, next});
      if (--waits[next] == 0) ready.push(next);
    }
  }
  for (Dependencies::Edge& edge : edges) edge = {numbers[edge.before], numbers[edge.after]};
  program.ops = std::move(ops);
  program.dependencies = {size32(program.ops), edges};
  return program;
}

/// Puts a wait before all of a program's operations and another after them. With more than one of
/// `times`, the two are the ends of a loop.
Program framed(Program program, std::string name, Time wait, std::uint32_t times) {
  const Dependencies& order = program.dependencies;
  const std::uint32_t last = size32(program.ops) + 1;
  std::vector<Dependencies::Edge> edges{{0, last}};
  for (std::uint32_t op = 0; op < program.ops.size(); ++op) {
    if (order.waits()[op] == 0) edges.push_back({0, op + 1});
    if (order.successors(op).empty()) edges.push_back({op + 1, last});
    for (const std::uint32_t next : order.successors(op)) edges.push_back({op + 1, next + 1});
  }
  std::vector<Dependencies::Loop> loops;
  loops.reserve(order.loops().size() + 1);
  for (const Dependencies::Loop& loop : order.loops()) {
    loops.push_back({.first = loop.first + 1, .last = loop.last + 1, .times = loop.times});
  }
  if (times > 1) loops.push_back({.first = 0, .last = last, .times = times});
  const Operation mark{.kind = OpKind::wait, .name = size32(program.names)};
  program.names.push_back(std::move(name));
  program.ops.insert(program.ops.begin(), mark)->duration = wait;
  program.ops.push_back(mark);
  program.dependencies = {last + 1, edges, std::move(loops)};
  return program;
}

}  // namespace

std::int64_t runs_of(const Program& program, std::uint32_t op) {
  return marks_loop(program, op) ? 0 : program.dependencies.runs(op);
}

std::int64_t op_count(const Program& program) {
  if (program.dependencies.loops().empty()) return std::ssize(program.ops);
  std::int64_t count = 0;
  for (std::uint32_t op = 0; op < program.ops.size(); ++op) count += runs_of(program, op);
  return count;
}

Program unrolled(const Program& program) {
  const Dependencies& order = program.dependencies;
  Program flat = program;
  flat.ops.clear();
  std::vector<Dependencies::Edge> edges;
  std::vector<std::vector<std::uint32_t>> awaited(program.ops.size());  // Operations of `flat`.
  std::vector<std::uint32_t> rounds(order.loops().size());
  for (std::uint32_t op = 0; op < program.ops.size();) {
    std::vector<std::uint32_t> ends = std::exchange(awaited[op], {});
    if (!marks_loop(program, op)) {
      for (const std::uint32_t before : ends) edges.push_back({before, size32(flat.ops)});
      ends = {size32(flat.ops)};
      flat.ops.push_back(program.ops[op]);
    }
    if (const std::uint32_t loop = order.loop_of(op);
        loop != kNone && order.loops()[loop].last == op) {
      if (++rounds[loop] < order.loops()[loop].times) {
        op = order.loops()[loop].first;
        awaited[op] = std::move(ends);
        continue;
      }
      rounds[loop] = 0;
    }
    for (const std::uint32_t next : order.successors(op)) {
      awaited[next].insert(awaited[next].end(), ends.begin(), ends.end());
    }
    ++op;
  }
  flat.dependencies = {size32(flat.ops), edges};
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
    program = std::make_shared<const Program>(
        framed(in_dependency_order(*program), "step", Time{}, times));
  }
  return workload;
}

Workload delayed(Workload workload, Time start) {
  for (auto& program : workload.programs) {
    program = std::make_shared<const Program>(framed(*program, "late start", start, 1));
  }
  return workload;
}

}  // namespace astra::workloads
