#pragma once

#include <span>

#include "tools/report/report.hpp"
#include "validation/agreement.hpp"

// The part of validate's report that sets astra beside other simulators.

namespace astra::tools::validate {

/// The table "peers": a row for each agreement, with its figures. It is absent if there is none.
[[nodiscard]] Fact peers_fact(std::span<const validation::Agreement> agreements);

/// For people: a row for each agreement that has limits.
[[nodiscard]] Rows agreement_totals(std::span<const validation::Agreement> agreements);

/// Adds a section with the agreement's method, a drawing of its differences, and its figures.
void show_agreement(Report& report, const validation::Agreement& agreement);

}  // namespace astra::tools::validate
