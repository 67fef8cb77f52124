#pragma once

#include <memory>
#include <span>
#include <string>

#include "simulation/synthesis.hpp"
#include "tools/html/html.hpp"
#include "tools/report/report.hpp"

// The result of `astra synthesize`.

namespace astra::tools::synthesis {

/// `written` are the names of the files that the command wrote.
[[nodiscard]] Report synthesis_report(
    const simulation::Settings& settings,
    const std::shared_ptr<const simulation::synthesis::Answer>& answer,
    std::span<const std::string> written);

// The drawings of the links in use, in all and one by one.
[[nodiscard]] Html draw_use(const simulation::synthesis::Answer& answer);
[[nodiscard]] Html draw_links(const simulation::synthesis::Answer& answer);
/// The way of one chunk, on a drawing of the links. Empty if there are too many NPUs to draw.
[[nodiscard]] Html chunk_drawings(const simulation::synthesis::Answer& answer);

}  // namespace astra::tools::synthesis
