#include "tools/number_list.hpp"

#include <algorithm>

#include "astra_core/keys/codec.hpp"
#include "astra_core/limits.hpp"

namespace astra::tools {

std::vector<std::uint32_t> parse_number_list(const Value& list) {
  std::vector<std::uint32_t> numbers;
  for (const Value& item : split_items(list)) {
    const std::vector<Value> parts = split_items(item, ":");
    const std::vector<Value> ends = split_items(parts.front(), "-");
    if (parts.size() > 2 || ends.size() > 2) {
      item.field().refuse("is not a range", "write it as 0-7, or 0-63:8 for every eighth");
    }
    const std::int64_t first = parse_integer(ends.front().field(), 0, kMaxNpus - 1);
    const std::int64_t last = parse_integer(ends.back().field(), first, kMaxNpus - 1);
    const std::int64_t step = parts.size() == 2 ? parse_integer(parts[1].field(), 1, kMaxNpus) : 1;
    for (std::int64_t at = first; at <= last; at += step) {
      numbers.push_back(static_cast<std::uint32_t>(at));
    }
    if (numbers.size() > kMaxNpus) list.field().refuse("repeats NPUs", "name each one once");
  }
  return numbers;
}

std::vector<NpuId> parse_members(const Value& list) {
  Value range = list;
  if (list.text.find_first_of(",-") == std::string::npos) {
    range.text = "0-" + std::to_string(parse_integer(list.field(), 1, kMaxNpus) - 1);
  }
  return each(parse_number_list(range), [](std::uint32_t npu) { return NpuId{npu}; });
}

void check_members(std::span<const NpuId> members, const simulation::Arguments& arguments) {
  if (members.empty() || !simulation::gives_any(arguments.settings, {"placement", "job-npus"}))
    return;
  throw simulation::UsageError{
      "--ranks names the NPUs, so it cannot go with --placement or --job-npus",
      "leave out --ranks, and give the count with --job-npus"};
}

}  // namespace astra::tools
