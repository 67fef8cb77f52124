#pragma once

#include <cstdint>

#include "workloads/workload.hpp"

// A generated program has loops. The last operation of each is a wait of no time that only marks
// the loop's end, and the first may be such a mark too.

namespace astra::workloads {

/// How often an operation does its work: never, if it only marks a loop.
[[nodiscard]] std::int64_t runs_of(const Program& program, std::uint32_t op);
/// The sum of `runs_of` over all of a program's operations.
[[nodiscard]] std::int64_t op_count(const Program& program);

/// The same work without loops, for formats that have none.
[[nodiscard]] Program unrolled(const Program& program);
[[nodiscard]] Workload unrolled(Workload workload);

/// Each rank does its work `times` times, one round after another.
[[nodiscard]] Workload repeated(Workload workload, std::uint32_t times);
/// Each rank waits for `start` before it does anything.
[[nodiscard]] Workload delayed(Workload workload, Time start);

}  // namespace astra::workloads
