#pragma once

#include <optional>
#include <string_view>

#include "simulation/forecast/energy.hpp"
#include "tools/report/report.hpp"

namespace astra::tools {

/// The energy and the running cost of some `seconds`, in which a model may have trained on
/// `tokens`.
[[nodiscard]] Facts bill_facts(const simulation::Bill& bill, double seconds,
                               std::optional<double> tokens);

/// Adds the lines for those facts, which the report must have. `span` follows each amount, as " a
/// step" may.
void add_bill_lines(Report& report, std::string_view span = {});

}  // namespace astra::tools
