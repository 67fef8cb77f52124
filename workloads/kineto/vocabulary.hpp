#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "workloads/kineto/events.hpp"
#include "workloads/workload.hpp"

// What the names in a profile mean, in the spellings of CUDA and ROCm since 2021.

namespace astra::workloads::kineto {

enum class Category : std::uint8_t { ignored, host_op, annotation, call, kernel, copy, fill, sync };

[[nodiscard]] Category category_named(std::string_view name);
[[nodiscard]] CallKind call_named(std::string_view name);
[[nodiscard]] ActivityKind op_named(Category category, std::string_view name);

/// The bytes of one element, or `kUnknown` for a type that is no number, such as "TensorList".
[[nodiscard]] std::int64_t element_bytes_of(std::string_view type);

enum class Verb : std::uint8_t { unknown, collective, send, receive };

/// What a call does: a collective of some kind, a send or a receive.
struct CommFunction {
  Verb verb = Verb::unknown;
  CollectiveKind kind = CollectiveKind::barrier;
  friend bool operator==(const CommFunction&, const CommFunction&) = default;
};

[[nodiscard]] CommFunction operation_named(std::string_view name);

/// The kind of parallelism that a group serves, from the description that Megatron or a DeviceMesh
/// gives it, such as "mesh_tp".
[[nodiscard]] ParallelAxis axis_described(std::string_view description);

}  // namespace astra::workloads::kineto
