#include "workloads/chakra/framing.hpp"

#include <algorithm>
#include <bitset>
#include <optional>

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/io/text_input.hpp"
#include "astra_core/limits.hpp"

namespace astra::workloads {
namespace {

// The numbers of a trace node's fields, as in trace.proto.
constexpr std::uint64_t kStartTimeField = 6;
constexpr std::uint64_t kDurationField = 7;
constexpr std::uint64_t kAttributeField = 10;

/// Removes a base-128 number from the front of `bytes`.
[[gnu::always_inline]] inline std::optional<std::uint64_t> take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80U) return value;
  }
  return std::nullopt;
}

struct WireField {
  std::uint64_t number = 0;
  bool has_length = false;
  std::string_view payload;  ///< If it has a length.
};

/// Removes a field from the front of `record`. Protobuf does not tell where fields lie, nor their
/// wire types. Nodes and headers have only numbers and fields with a length.
[[gnu::always_inline]] inline std::optional<WireField> take_field(std::string_view& record) {
  const auto key = take_varint(record);
  const auto value = take_varint(record);
  if (!key || !value) return std::nullopt;
  const std::uint64_t wire_type = *key & 7U;
  if (wire_type == 0) return WireField{*key >> 3U, false, {}};
  if (wire_type != 2 || *value > record.size()) return std::nullopt;
  const WireField field{*key >> 3U, true, record.substr(0, *value)};
  record.remove_prefix(*value);
  return field;
}

/// Removes a numeric field from the front of `fields` if it is there. An absent one has the value
/// 0.
inline std::uint64_t take_number(std::string_view& fields, std::uint64_t field) {
  if (!fields.starts_with(static_cast<char>(field << 3U))) return 0;
  std::string_view rest = fields.substr(1);
  const auto value = take_varint(rest);
  if (value) fields = rest;
  return value.value_or(0);
}

/// Which of the low field numbers occur in some records, by wire type.
struct FieldsSeen {
  std::bitset<16> numbers;
  std::bitset<16> with_length;

  void add(std::string_view record) {
    while (const auto field = take_field(record)) {
      if (field->number < numbers.size()) {
        (field->has_length ? with_length : numbers).set(field->number);
      }
    }
  }
};

[[noreturn]] void refuse_as_no_trace(const std::string& file) {
  throw InputError{{file},
                   "this is not a Chakra trace",
                   "give a trace's prefix, folder or file, a text workload, or a model"};
}

[[noreturn]] void refuse_interim_schema(const std::string& file) {
  throw InputError{{file},
                   "this trace has Chakra schema 0.0.2 or 0.0.3 (June to October 2023), whose "
                   "attributes cannot be decoded safely",
                   "convert its source again with a current Chakra; a text workload can be given "
                   "as it is"};
}

}  // namespace

void split_records(std::string_view bytes, const std::string& file,
                   std::vector<std::string_view>& records) {
  if (bytes.empty()) throw InputError{{file}, "the file is empty", "copy or write it again"};
  if (looks_like_text(bytes)) refuse_as_no_trace(file);
  records.clear();
  for (std::string_view rest = bytes; !rest.empty();) {
    const std::size_t offset = bytes.size() - rest.size();
    const auto refuse = [&](const std::string& problem, std::string_view hint) {
      throw InputError{{file, 0, fmt::format("byte {}", offset)}, problem, hint};
    };
    const auto length = take_varint(rest);
    if (length > kMaxRecordBytes) {
      refuse(fmt::format("a record of {} bytes passes the limit of {}", *length, kMaxRecordBytes),
             "the file is damaged, or is not a Chakra trace");
    }
    if (!length || *length > rest.size()) {
      refuse("the file ends in the middle of a record",
             "it is truncated, or is not a Chakra trace; copy or write it again");
    }
    // Only one node can have id 0 and nothing else, so this also stops a file of zeros at once.
    if (*length == 0 && !records.empty()) {
      refuse("a node's record is empty", "the file is damaged; copy or write it again");
    }
    if (records.size() > kMaxOps) {
      refuse(fmt::format("the trace passes the limit of {} nodes a rank", kMaxOps),
             "record fewer steps");
    }
    records.push_back(rest.substr(0, *length));
    rest.remove_prefix(*length);
  }
}

TraceLayout layout_of(const std::vector<std::string_view>& records, const std::string& file) {
  FieldsSeen seen;
  std::string_view start = records.front();
  seen.add(start);
  if (!seen.numbers[1] && !seen.numbers[3]) {
    if (start.empty()) return TraceLayout::current;
    const auto field = take_field(start);
    if (!field || !field->has_length || field->number > 2) refuse_as_no_trace(file);
    // Field 1 of a header is the version now, and was an attribute before.
    if (field->number == 1 && field->payload.starts_with('\n')) refuse_interim_schema(file);
    return TraceLayout::current;
  }
  for (const std::string_view record : records) seen.add(record);
  const auto any_with_length = [&](std::initializer_list<std::size_t> numbers) {
    return std::ranges::any_of(numbers,
                               [&](std::size_t number) { return seen.with_length[number]; });
  };
  // The interim schemas have text in fields 5 to 10 and attributes in 11. Only today's packs 4.
  if (any_with_length({6, 7, 11})) refuse_interim_schema(file);
  if (any_with_length({4, kAttributeField})) return TraceLayout::headerless;
  if (any_with_length({5, 8, 9})) refuse_interim_schema(file);
  return TraceLayout::first;
}

std::size_t start_of_attributes(std::string_view record) {
  for (std::string_view rest = record; !rest.empty();) {
    const std::size_t offset = record.size() - rest.size();
    const auto field = take_field(rest);
    // The tail is decoded by protobuf, which can judge a field that is strange to us.
    if (!field || field->number == kAttributeField) return offset;
  }
  return record.size();
}

std::optional<std::size_t> start_of_times(std::string_view head) {
  std::string_view rest = head;
  for (std::string_view next = head; const auto field = take_field(next); rest = next) {
    if (field->number >= kStartTimeField) break;
  }
  const std::size_t offset = head.size() - rest.size();
  static_cast<void>(take_times(rest));
  while (!rest.empty()) {
    const auto field = take_field(rest);
    if (!field || field->number <= kDurationField) return std::nullopt;
  }
  return offset;
}

std::uint64_t take_times(std::string_view& fields) {
  take_number(fields, kStartTimeField);
  return take_number(fields, kDurationField);
}

}  // namespace astra::workloads
