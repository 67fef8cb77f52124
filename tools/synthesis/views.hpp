#pragma once

#include <span>
#include <string>

#include "simulation/synthesis.hpp"
#include "tools/html/html.hpp"
#include "tools/report/report.hpp"
#include "tools/text/layout.hpp"

// A synthesised collective, for people and for programs.

namespace astra::synthesis {

[[nodiscard]] std::string summary_text(const Settings& settings, const Answer& answer,
                                       std::span<const std::string> written);
[[nodiscard]] Json answer_json(const Settings& settings, const Answer& answer);
[[nodiscard]] Page answer_page(const Settings& settings, const Answer& answer);

/// The way of one chunk, on a drawing of the links. Empty if there are too many NPUs to draw.
[[nodiscard]] Html chunk_drawings(const Answer& answer);

// What they share.

/// "all-gather of 64 MiB among 16 NPUs of mesh.yml"
[[nodiscard]] std::string title_of(const Settings& settings, const Answer& answer);
/// By what share the time is above the bound.
[[nodiscard]] double gap_of(const Solution& solution);
/// "optimal", or "at most 2.5% above the best"
[[nodiscard]] std::string verdict_of(const Solution& solution);
/// "4 of 1 MiB for each NPU"
[[nodiscard]] std::string chunks_of(const Synthesized& made);
/// How many times as long as the synthesised collective the rival takes.
[[nodiscard]] double speedup_over(const Timed& rival, const Comparison& comparison);

}  // namespace astra::synthesis
