#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/chakra/framing.hpp"
#include "workloads/workload.hpp"

// The meaning of one record of a trace.

namespace astra::workloads {

/// Whom a trace node communicates with, in the trace's own terms.
struct Address {
  std::int64_t tag = 0;
  Rank source = kNone;
  Rank destination = kNone;
  std::uint32_t involved = 0;  ///< `involved_dim`, as a bit for each dimension.
  std::uint8_t listed = 0;     ///< The length of that list; 0 if there is none.
  bool follows_dimensions = false;
  std::string group;
  friend auto operator<=>(const Address&, const Address&) = default;
};

/// What a trace node's attributes say of its work. Ranks that share a program agree in all of it.
struct WorkAttributes {
  bool on_cpu = false;
  bool is_wait = false;
  bool is_transfer = false;
  bool concurrent = false;
  std::optional<CopyPath> copy;
  Replay replay = Replay::alone;
  ParallelAxis axis = ParallelAxis::unknown;
  std::uint32_t root = 0;
  double flops = 0;
  std::optional<CollectiveKind> collective;
  std::optional<Bytes> size;
  std::optional<Bytes> tensor_size;
  std::optional<Time> exact_duration;
  std::optional<std::int64_t> stream;
  std::vector<Bytes> sent;  ///< What an all-to-all sends to each member; empty if it does not say.
  friend bool operator==(const WorkAttributes&, const WorkAttributes&) = default;
};

struct Attributes {
  WorkAttributes work;
  Address address;
  bool stand_alone = true;  ///< No other field lies among the attributes or after them.
};

/// A fault in a record. The caller, who knows the file and the place, makes it an InputError.
struct RecordFault {
  std::string problem;
  std::string_view hint;
};

/// A decoded trace node, which is Chakra's word for an operation. What it refers to lasts until the
/// decoder is used again.
struct TraceNode {
  std::uint64_t id = 0;
  std::string_view name;
  std::span<const std::uint64_t> data_parents;
  std::span<const std::uint64_t> control_parents;
  std::string_view inputs;
  std::uint64_t start_micros = 0;
  Operation op;  ///< Has no name or partner yet. A gather's size is still one shard.
  const Attributes* attributes = nullptr;
  std::uint32_t head_size = kNone;  ///< The bytes before the attributes, if those stand alone.
  bool has_field_duration = false;  ///< The operation takes the time of `duration_micros`.
  bool is_invalid = false;          ///< Typed INVALID_NODE.
  bool is_launch = false;           ///< Typed as communication, but only its launch on the CPU.
  bool is_lost_collective = false;  ///< Typed as compute, but a kernel of NCCL.
};

/// Decodes records into reused messages. Each function may throw a RecordFault.
class RecordDecoder {
 public:
  RecordDecoder();
  ~RecordDecoder();

  /// Whether the header bears the mark of Chakra's text converter.
  [[nodiscard]] static bool is_converted_text(std::string_view header);

  [[nodiscard]] TraceNode node(std::string_view bytes, TraceLayout layout);

  /// Decodes the end of a trace node's record. Attributes are most of the work of decoding, and few
  /// lists of them are distinct, so recent ones are remembered by their bytes.
  [[nodiscard]] const Attributes& attributes(std::string_view tail);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace astra::workloads
