#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message_lite.h>

namespace astra::workloads {

/// Appends the message to a trace, after its length.
inline void append_record(std::string& bytes, const google::protobuf::MessageLite& message) {
  std::array<std::uint8_t, 10> length{};
  auto* const end = google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(
      message.ByteSizeLong(), length.data());
  bytes.append(length.data(), end);
  message.AppendPartialToString(&bytes);
}

}  // namespace astra::workloads
