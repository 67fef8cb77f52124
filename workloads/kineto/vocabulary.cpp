#include "workloads/kineto/vocabulary.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "astra_core/text.hpp"

namespace astra::workloads::kineto {
namespace {

bool has_part(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool has_any_part(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return has_part(text, part); });
}

/// The name in lower case without underscores, so that "_all_gather_base" and "AllGather" both hold
/// "allgather".
std::string squeezed(std::string_view name) {
  std::string letters = fold_case(name);
  std::erase(letters, '_');
  return letters;
}

}  // namespace

Category category_named(std::string_view name) {
  using enum Category;
  static constexpr auto kCategories = std::to_array<Named<Category>>({
      {"cpu_op", host_op},
      {"cuda_runtime", call},
      {"kernel", kernel},
      {"user_annotation", annotation},
      {"cuda_driver", call},
      {"gpu_memcpy", copy},
      {"gpu_memset", fill},
      {"cuda_sync", sync},
      // These were the spellings until 2022.
      {"Operator", host_op},
      {"Runtime", call},
      {"Kernel", kernel},
      {"Memcpy", copy},
      {"Memset", fill},
  });
  const auto* const found = std::ranges::find(kCategories, name, &Named<Category>::name);
  return found == kCategories.end() ? ignored : found->value;
}

CallKind call_named(std::string_view name) {
  if (has_part(name, "GraphLaunch")) return CallKind::graph_launch;
  if (has_part(name, "StreamWaitEvent")) return CallKind::stream_wait;
  if (has_part(name, "StreamSynchronize")) return CallKind::stream_sync;
  if (has_part(name, "EventSynchronize")) return CallKind::event_sync;
  // Freeing memory waits for the device, which may still be using it.
  if (has_part(name, "Synchronize") || name.ends_with("Free") || name.ends_with("FreeHost")) {
    return CallKind::device_sync;
  }
  if (has_part(name, "Memcpy") && !has_part(name, "Async")) return CallKind::blocking_copy;
  return CallKind::other;
}

ActivityKind op_named(Category category, std::string_view name) {
  if (category == Category::copy) {
    if (has_part(name, "PtoP")) return ActivityKind::other_communication;
    if (!has_any_part(name, {"HtoD", "DtoH", "HtoH", "Host"})) return ActivityKind::compute;
    return has_part(name, "Pageable") ? ActivityKind::pageable_copy : ActivityKind::pinned_copy;
  }
  // Arguments and template parameters may name anything, and so may a compiler's fused kernels.
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  std::size_t end = name.find_first_of("<(");
  while (end != std::string_view::npos && name.substr(end).starts_with(kAnonymous)) {
    end = name.find_first_of("<(", end + 1);
  }
  const std::string function = squeezed(name.substr(0, end));
  if (category != Category::kernel || function.starts_with("triton")) return ActivityKind::compute;
  if (has_any_part(function, {"nccl", "rccl", "msccl"}) && has_part(function, "kernel")) {
    return ActivityKind::nccl;
  }
  return has_any_part(function, {"allreduce", "allgather", "reducescatter", "alltoall",
                                 "crossdevicereduce", "userbuffers", "nvshmem", "deepep::int"})
             ? ActivityKind::other_communication
             : ActivityKind::compute;
}

std::int64_t element_bytes_of(std::string_view type) {
  // The first entry that is part of the name counts. PyTorch writes its own names and those of C++.
  static constexpr auto kTypes = std::to_array<Named<std::int64_t>>({
      {"list", kUnknown},
      {"complexdouble", 16},
      {"complex<double", 16},
      {"complexhalf", 4},
      {"complex", 8},
      {"float8", 1},
      {"float4", 1},
      {"float16", 2},
      {"half", 2},
      {"float", 4},
      {"double", 8},
      {"long", 8},
      {"int64", 8},
      {"short", 2},
      {"int16", 2},
      {"int8", 1},
      {"int", 4},
      {"char", 1},
      {"byte", 1},
      {"bool", 1},
  });
  const std::string name = fold_case(type);
  for (const auto& [part, bytes] : kTypes) {
    if (has_part(name, part)) return bytes;
  }
  return kUnknown;
}

CommFunction operation_named(std::string_view name) {
  using enum CollectiveKind;
  // The first entry that is part of the name counts.
  static constexpr auto kOperations = std::to_array<Named<CommFunction>>({
      {"barrier", {Verb::collective, barrier}},
      {"allreduce", {Verb::collective, all_reduce}},
      {"reducescatter", {Verb::collective, reduce_scatter}},
      {"allgather", {Verb::collective, all_gather}},
      {"alltoall", {Verb::collective, all_to_all}},
      {"broadcast", {Verb::collective, broadcast}},
      {"gather", {Verb::collective, gather}},
      {"scatter", {Verb::collective, scatter}},
      {"reduce", {Verb::collective, reduce}},
      {"send", {Verb::send}},
      {"recv", {Verb::receive}},
  });
  const std::string letters = squeezed(name);
  for (const auto& [part, operation] : kOperations) {
    if (has_part(letters, part)) return operation;
  }
  return {};
}

ParallelAxis axis_described(std::string_view description) {
  const std::string text = fold_case(description);
  // A group such as TENSOR_AND_DATA_PARALLEL_GROUP serves no one axis.
  if (has_part(text, "_and_")) return ParallelAxis::unknown;
  if (has_any_part(text, {"data", "_dp", "fsdp"})) return ParallelAxis::data;
  if (has_any_part(text, {"tensor", "_tp"})) return ParallelAxis::tensor;
  if (has_any_part(text, {"expert", "_ep"})) return ParallelAxis::expert;
  if (has_any_part(text, {"context", "_cp"})) return ParallelAxis::context;
  if (has_any_part(text, {"pipeline", "_pp"})) return ParallelAxis::pipeline;
  return ParallelAxis::unknown;
}

}  // namespace astra::workloads::kineto
