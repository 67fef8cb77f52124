#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "astra_core/names.hpp"
#include "astra_core/warnings.hpp"
#include "collectives/synthesis/timetable.hpp"

namespace astra::collectives::msccl {

/// The name of an exported algorithm. It says that the messages were meant to follow single links.
constexpr std::string_view kExportName = "astra-synthesized";

/// The MSCCL runtimes, in the order in which they are tried. RCCL's limits are the lowest.
enum class Runtime : std::uint8_t { rccl, msccl, azure };

constexpr auto kRuntimes = std::to_array<Named<Runtime>>({
    {"rccl", Runtime::rccl},
    {"msccl", Runtime::msccl},
    {"azure", Runtime::azure},
});

[[nodiscard]] bool keeps_to_limits(const synthesis::Timetable& timetable, Runtime runtime);

/// The timetable as XML, which has been read back and verified. It serves calls of up to twice
/// `size`. Without a `runtime`, it is for the first that has room for it, and a warning says if
/// another cannot load it. `file` is for messages.
[[nodiscard]] std::string export_xml(const synthesis::Timetable& timetable, Bytes size,
                                     std::optional<Runtime> runtime, const std::string& file,
                                     Warnings& warnings);

}  // namespace astra::collectives::msccl
