#pragma once

#include <string>
#include <string_view>

#include "collectives/synthesis/timetable.hpp"

// A timetable as rows of chunk,src,dst,start_ns,end_ns.

namespace astra::collectives::synthesis {

[[nodiscard]] std::string timetable_csv(const Timetable& timetable);

/// Reads such rows. They name no collective, so its kind is told from the path of chunk 0. Whether
/// they carry it out is for the verifier to say.
[[nodiscard]] Timetable read_timetable(std::string_view text, const std::string& file);

}  // namespace astra::collectives::synthesis
