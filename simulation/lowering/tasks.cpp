#include "simulation/lowering/tasks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "workloads/host_wait.hpp"

namespace astra::simulation {

using workloads::Operation;
using workloads::OpKind;
using workloads::Program;

namespace {

static_assert(index_of(workloads::ParallelAxis::unknown) + 1 == kAccounts);

/// Traces record whole microseconds, so an operation of zero duration did take some time.
constexpr Time kShortestOp = 1ns;

/// The roofline sets an operation's duration aside, and the wait for the host with it.
Time modelled_host_wait(const Program& program, const Operation& op, const Job& job) {
  if (op.fusion == kNone || job.timing == Timing::roofline) return {};
  return program.fusions[op.fusion].host_wait;
}

class ProgramLowering {
 public:
  ProgramLowering(const Job& job, const Cluster& cluster) : job_{job}, cluster_{cluster} {}

  LoweredProgram lower(const std::shared_ptr<const Program>& program) {
    TaskGraph& graph = lowered_.graph;
    graph.dependencies = {program, &program->dependencies};
    graph.tasks.reserve(program->ops.size());
    for (const Operation& op : program->ops) {
      runs_ = program->dependencies.runs(size32(graph.tasks));
      graph.tasks.push_back(task_for(*program, op));
    }
    for (const Dependencies::Loop& loop : program->dependencies.loops()) {
      graph.tasks[loop.last].kind = Task::Kind::repeat;
    }
    graph.calls = size32(lowered_.calls);
    graph.endpoints = size32(lowered_.endpoints);
    return std::move(lowered_);
  }

 private:
  Task task_for(const Program& program, const Operation& op) {
    using enum OpKind;
    if (op.kind == wait) return {.duration = op.duration};
    if (op.kind == transfer) {
      return {.account = index_of(op.axis), .duration = recorded_transfer(op)};
    }
    if (op.kind == host) {
      return {.kind = Task::Kind::host,
              .slot = op.concurrent ? kNone : slot(host, 0, 1),
              .duration = std::max(scaled(op.duration, job_.host_factor()), kShortestOp)};
    }
    if (op.kind == compute && op.concurrent) return {.duration = compute_time(op.duration)};
    if (op.kind == compute) {
      const Time kernels = device_time(op) - modelled_host_wait(program, op, job_);
      return {.kind = Task::Kind::compute,
              .slot = compute_slot(),
              .duration = checked_sum(compute_time(kernels), host_wait(program, op, job_))};
    }
    Task task{.account = index_of(op.axis), .slot = stream(op)};
    if (job_.timing == Timing::replay && op.replay == workloads::Replay::alone) {
      if (op.duration == 0s) lowered_.untimed += runs_;
      task.duration = std::max(op.duration, kShortestOp);
    } else if (op.kind == collective) {
      task.kind = Task::Kind::collective;
      task.binding = call_site(program, op);
    } else if (op.kind == send || op.kind == receive || op.kind == copy) {
      task.kind = op.kind == receive ? Task::Kind::receive : Task::Kind::send;
      task.binding = endpoint(op);
    } else {
      task.kind = Task::Kind::memory;
      task.duration = remote_time(op, program.names[op.name]);
    }
    return task;
  }

  [[nodiscard]] Time compute_time(Time time) const {
    return std::max(scaled(time, job_.device_factor()), kShortestOp);
  }

  /// A recorded time has no size to scale, so it is taken to be in proportion to its size.
  [[nodiscard]] Time recorded_transfer(const Operation& op) const {
    return scaled(op.duration, job_.communication_scale);
  }

  Time device_time(const Operation& op) {
    const workloads::Npu& npu = cluster_.npu;
    const bool wanted =
        job_.timing == Timing::roofline || (job_.timing == Timing::automatic && op.duration == 0s);
    if (!wanted || npu.peak_bf16 == 0 || (op.flops == 0 && op.size == 0_B)) {
      if (op.duration == 0s) lowered_.untimed += runs_;
      return op.duration;
    }
    const Time memory =
        npu.memory_bandwidth.bytes_per_second == 0 ? Time{} : op.size / npu.memory_bandwidth;
    return std::max(from_seconds(op.flops / npu.peak_bf16), memory);
  }

  Time remote_time(const Operation& op, const std::string& name) {
    const RemoteMemory& memory = cluster_.remote_memory;
    if (memory.sharing == MemorySharing::none) {
      throw InputError{{job_.workload.path, 0, fmt::format("trace node \"{}\"", name)},
                       "it uses remote memory, and the cluster has none",
                       "give --remote-memory FILE, or remote_memory in the cluster file"};
    }
    lowered_.uses_remote_memory = true;
    return checked_sum(memory.latency, op.size / memory.bandwidth);
  }

  std::uint32_t stream(const Operation& op) {
    if (op.kind == OpKind::receive) return kNone;
    if (op.kind == OpKind::copy) return slot(op.kind, index_of(op.path), 1);
    if (cluster_.streams > 0) return slot(OpKind::collective, 0, cluster_.streams);
    return workloads::has_partner(op) ? slot(op.kind, op.partner, 1) : slot(OpKind::load, 0, 1);
  }

  std::uint32_t compute_slot() {
    if (compute_slot_ == kNone) compute_slot_ = slot(OpKind::compute, 0, 1);
    return compute_slot_;
  }

  std::uint32_t slot(OpKind kind, std::uint32_t partner, std::uint32_t places) {
    const auto [entry, is_new] = slots_.try_emplace({kind, partner}, size32(slots_));
    if (is_new) lowered_.graph.slot_places.push_back(places);
    return entry->second;
  }

  std::uint32_t call_site(const Program& program, const Operation& op) {
    const Bytes size = communicated_size(op, job_);
    collectives::CollectiveRequest request{op.collective, size,
                                           has_root(op.collective) ? op.root : 0};
    if (job_.timing == Timing::replay || op.replay == workloads::Replay::always) {
      request.recorded = recorded_transfer(op);
    } else if (op.splits != kNone) {
      request.splits = program.splits[op.splits].get();
    }
    const auto [entry, is_new] = calls_.try_emplace({op.partner, request}, size32(calls_));
    if (is_new) lowered_.calls.push_back({op.partner, request});
    lowered_.calls[entry->second].times += runs_;
    return entry->second;
  }

  std::uint32_t endpoint(const Operation& op) {
    const bool copies = op.kind == OpKind::copy;
    const auto [entry, is_new] = endpoints_.try_emplace(
        {copies ? index_of(op.path) : op.partner, op.kind, op.size}, size32(endpoints_));
    if (is_new) {
      lowered_.endpoints.push_back({.peer = op.partner,
                                    .sends = op.kind != OpKind::receive,
                                    .size = op.size,
                                    .carried = copies ? op.size : communicated_size(op, job_),
                                    .copy = copies ? std::optional{op.path} : std::nullopt});
    }
    lowered_.endpoints[entry->second].times += runs_;
    return entry->second;
  }

  const Job& job_;
  const Cluster& cluster_;
  LoweredProgram lowered_;
  std::uint32_t compute_slot_ = kNone;
  std::int64_t runs_ = 1;  ///< The runs of the operation that is being lowered.
  std::map<std::pair<OpKind, std::uint32_t>, std::uint32_t> slots_;
  std::map<std::pair<std::uint32_t, collectives::CollectiveRequest>, std::uint32_t> calls_;
  std::map<std::tuple<std::uint32_t, OpKind, Bytes>, std::uint32_t> endpoints_;
};

}  // namespace

Bytes communicated_size(const Operation& op, const Job& job) {
  if (op.kind == OpKind::collective && op.collective == CollectiveKind::barrier) return {};
  if (job.communication_scale == 1) return op.size;
  const double size = std::ceil(static_cast<double>(op.size.count) * job.communication_scale);
  if (size >= 0x1p63) throw_size_overflow();
  return {static_cast<std::int64_t>(size)};
}

Time host_wait(const Program& program, const Operation& op, const Job& job) {
  const Time modelled = modelled_host_wait(program, op, job);
  if (op.fusion == kNone || job.timing == Timing::roofline || job.device_scale == job.host_scale) {
    return scaled(modelled, job.host_factor());
  }
  // A faster device waits longer for the same launches.
  Time wait{};
  for (const workloads::Fusion::Part& part : program.fusions[op.fusion].parts) {
    if (!part.on_host) continue;
    wait = checked_sum(wait, part.launches == Time{}
                                 ? scaled(part.time, job.host_factor())
                                 : from_seconds(workloads::wait_for_launches(
                                       to_seconds(part.kernels) * job.device_factor(),
                                       to_seconds(part.launches) * job.host_factor())));
  }
  return wait;
}

LoweredProgram lower_program(const std::shared_ptr<const Program>& program, const Job& job,
                             const Cluster& cluster) {
  return ProgramLowering{job, cluster}.lower(program);
}

}  // namespace astra::simulation
