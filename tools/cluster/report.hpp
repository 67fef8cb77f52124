#pragma once

#include <memory>

#include "search/cluster/request.hpp"
#include "tools/report/report.hpp"

// The result of `optimize cluster`.

namespace astra::tools::design {

[[nodiscard]] Report design_report(const search::design::Request& request,
                                   const std::shared_ptr<const search::design::Outcome>& outcome);

// The drawings of the front, the rivals and the prices' margins. The outcome must have an answer.
[[nodiscard]] Html draw_front(const search::design::Outcome& outcome);
[[nodiscard]] Html draw_rivals(const search::design::Outcome& outcome);
[[nodiscard]] Html draw_margins(const search::design::Outcome& outcome);

}  // namespace astra::tools::design
