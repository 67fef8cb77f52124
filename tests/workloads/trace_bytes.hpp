#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

// Chakra's wire format, written out by hand so that fixtures owe nothing to our own .proto.

namespace astra::testing::wire {

inline std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value > 0x7f; value >>= 7U) bytes += static_cast<char>((value & 0x7fU) | 0x80U);
  return bytes + static_cast<char>(value);
}
inline std::string framed(std::string_view payload) {
  return varint(payload.size()).append(payload);
}
inline std::string number(std::uint64_t field, std::int64_t value) {
  return varint(field << 3U) + varint(static_cast<std::uint64_t>(value));
}
inline std::string text(std::uint64_t field, std::string_view payload) {
  return varint((field << 3U) | 2U) + framed(payload);
}
inline std::string packed(std::uint64_t field, const std::vector<std::uint64_t>& values) {
  std::string payload;
  for (const std::uint64_t value : values) payload += varint(value);
  return values.empty() ? "" : text(field, payload);
}

/// An attribute of a node, whose value is one encoded field.
inline std::string attribute(std::string_view name, const std::string& value) {
  return text(10, text(1, name) + value);
}
inline std::string integer(std::string_view name, std::int64_t value) {
  return attribute(name, number(9, value));
}
inline std::string on_group(std::string_view name) { return attribute("pg_name", text(29, name)); }
inline std::string involving(const std::vector<std::uint64_t>& flags) {
  return attribute("involved_dim", text(28, packed(1, flags)));
}

constexpr int kMetadata = 1, kLoad = 2, kCompute = 4, kSend = 5, kReceive = 6, kCollective = 7;
constexpr int kAllReduce = 0, kAllGather = 2, kBarrier = 9;

inline std::string header() { return framed(text(1, "0.0.4")); }
inline std::string node(std::int64_t id, std::string_view name, int type,
                        const std::vector<std::uint64_t>& after = {},
                        const std::string& rest = "") {
  return framed(number(1, id) + text(2, name) + number(3, type) + packed(5, after) + rest);
}
inline std::string compute(std::int64_t id, std::string_view name, std::int64_t micros,
                           const std::vector<std::uint64_t>& after = {}) {
  return node(id, name, kCompute, after, number(7, micros));
}
inline std::string collective(std::int64_t id, int kind, std::int64_t size,
                              const std::string& rest = "",
                              const std::vector<std::uint64_t>& after = {}) {
  return node(id, "sync", kCollective, after,
              integer("comm_type", kind) + integer("comm_size", size) + rest);
}

}  // namespace astra::testing::wire
