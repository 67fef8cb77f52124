#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/nccl/constants.hpp"
#include "collectives/synthesis/to_schedule.hpp"

// An MSCCL algorithm as its XML has it: for each GPU, thread blocks that run their steps in order.

namespace astra::collectives::msccl {

enum class Buffer : std::uint8_t { input, output, scratch };

constexpr auto kBuffers = std::to_array<Named<Buffer>>({
    {"i", Buffer::input},
    {"o", Buffer::output},
    {"s", Buffer::scratch},
});

/// What a step does, in this order.
struct Operation {
  bool receives = false;
  bool reads = false;   ///< It reads its source, and adds that to what it received.
  bool adds = false;    ///< It adds the result to its destination.
  bool writes = false;  ///< It writes the result to its destination.
  bool sends = false;   ///< It sends the result.
  friend bool operator==(Operation, Operation) = default;
};

constexpr Operation kSend{.reads = true, .sends = true};
constexpr Operation kReceive{.receives = true, .writes = true};
constexpr Operation kReceiveAndReduce{.receives = true, .reads = true, .writes = true};
constexpr Operation kCopy{.reads = true, .writes = true};

constexpr auto kOperations = std::to_array<Named<Operation>>({
    {"s", kSend},
    {"r", kReceive},
    {"rcs", {.receives = true, .writes = true, .sends = true}},
    {"rrc", kReceiveAndReduce},
    {"rrs", {.receives = true, .reads = true, .sends = true}},
    {"rrcs", {.receives = true, .reads = true, .writes = true, .sends = true}},
    {"cpy", kCopy},
    {"re", {.reads = true, .adds = true, .writes = true}},
    {"nop", {}},
});

/// RCCL and Azure's runtime know the first name of a reduce-scatter, and MSCCL the second.
constexpr auto kCollectives = std::to_array<Named<CollectiveKind>>({
    {"allgather", CollectiveKind::all_gather},
    {"allreduce", CollectiveKind::all_reduce},
    {"alltoall", CollectiveKind::all_to_all},
    {"broadcast", CollectiveKind::broadcast},
    {"reduce", CollectiveKind::reduce},
    {"reducescatter", CollectiveKind::reduce_scatter},
    {"reduce_scatter", CollectiveKind::reduce_scatter},
});

// Limits that all three runtimes have.
constexpr std::int32_t kMaxGpus = 1024;
constexpr std::int32_t kMaxCount = 71;
constexpr std::int32_t kMaxOffset = 32'767;

struct Address {
  Buffer buffer = Buffer::input;
  std::int32_t offset = -1;  ///< In chunks.
};

struct StepId {
  std::int32_t block = -1;  ///< -1 for no step.
  std::int32_t step = -1;
};

struct Step {
  Operation operation;
  Address source;
  Address destination;
  std::int32_t count = 0;
  StepId after;
  /// Another step waits for this one. Only then does the runtime announce its end.
  bool awaited = false;
  std::int64_t line = 0;
};

struct ThreadBlock {
  std::int32_t sends_to = -1;
  std::int32_t receives_from = -1;
  std::int32_t channel = 0;
  std::vector<Step> steps;
};

struct Gpu {
  std::array<std::int32_t, kBuffers.size()> chunks{};  ///< The chunks of each buffer.
  std::vector<ThreadBlock> blocks;
};

/// One <algo> element: a collective for a fixed number of GPUs.
struct Algo {
  std::string file;
  std::string name;
  CollectiveKind kind = CollectiveKind::all_reduce;
  std::int32_t chunks = 0;  ///< The chunks in the larger of the input and the output.
  bool in_place = true;
  std::vector<Gpu> gpus;
  std::optional<nccl::Protocol> protocol;
  /// The sizes of the calls that it serves; both ends count.
  Bytes smallest;
  Bytes largest;
};

/// Reads the XML. Refuses what a runtime would not load, and an address or a step that is not
/// there.
[[nodiscard]] Algo read_algo(std::string_view text, const std::string& file);

/// Turns the algorithm into explicit steps. Refuses messages that do not pair up, a deadlock, a
/// race between thread blocks, and a result that is not the collective's.
[[nodiscard]] synthesis::ExplicitCollective verify(const Algo& algo);

}  // namespace astra::collectives::msccl
