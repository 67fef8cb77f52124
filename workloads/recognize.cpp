#include "workloads/recognize.hpp"

#include <algorithm>

#include "astra_core/error.hpp"

namespace astra {

bool looks_like_text(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return true;
  return !bytes.empty() && std::ranges::none_of(bytes.substr(0, 64), [](unsigned char byte) {
    return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
  });
}

void refuse_json_workload(std::string_view text, const std::string& file) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || (text[start] != '{' && text[start] != '[')) return;
  const auto has = [&](std::string_view key) { return text.find(key) != std::string_view::npos; };
  if (has("\"traceEvents\"")) {
    throw InputError{{file},
                     "this is a PyTorch profiler (Kineto) trace, not a Chakra trace",
                     "join it to the same run's execution trace with chakra_trace_link, convert "
                     "the result with `chakra_converter PyTorch`, and give the .et files"};
  }
  if (has("\"nodes\"") && has("\"schema\"")) {
    throw InputError{{file},
                     "this is a PyTorch execution trace in JSON, not a Chakra trace",
                     "join it to the same run's profiler trace with chakra_trace_link, convert "
                     "the result with `chakra_converter PyTorch`, and give the .et files"};
  }
  throw InputError{{file},
                   "this is JSON, not a workload",
                   "give a Chakra trace or a text workload; process groups go to --groups, and "
                   "ASTRA-sim's configuration to --system and --network"};
}

}  // namespace astra
