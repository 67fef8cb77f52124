#pragma once

#include <string>
#include <string_view>

#include "astra_core/warnings.hpp"
#include "collectives/synthesis/timetable.hpp"

namespace astra::msccl {

/// The name of an exported algorithm. It says that the messages were meant to follow single links.
constexpr std::string_view kExportName = "astra-synthesized";

/// Whether it keeps to the limits of all three runtimes: MSCCL, RCCL and Azure's.
[[nodiscard]] bool suits_every_runtime(const synthesis::Timetable& timetable);

/// The XML, which has been read back and verified. A warning says if not all runtimes have room
/// for it. `file` is for messages.
[[nodiscard]] std::string export_xml(const synthesis::Timetable& timetable, const std::string& file,
                                     Warnings& warnings);

}  // namespace astra::msccl
