#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/ids.hpp"
#include "astra_core/io/document.hpp"
#include "tools/command.hpp"

namespace astra::tools {

/// Ranks or NPUs, in the order given: a list of "3", "0-7" and "0-63:8" (every eighth).
[[nodiscard]] std::vector<std::uint32_t> parse_number_list(const Value& list);

/// The NPUs of such a list; a bare number is a count of the first NPUs.
[[nodiscard]] std::vector<NpuId> parse_members(const Value& list);

/// Refuses the settings' flags that also say which NPUs take part, if --ranks has named `members`.
void check_members(std::span<const NpuId> members, const simulation::Arguments& arguments);

namespace flag_codec {
constexpr Codec<std::vector<std::uint32_t>> kNumberList{parse_number_list, print_nothing};
constexpr Codec<std::vector<NpuId>> kMembers{parse_members, print_nothing};
}  // namespace flag_codec

}  // namespace astra::tools
