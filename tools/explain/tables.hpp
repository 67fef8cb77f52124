#pragma once

#include <string>

#include "astra_core/keys/key.hpp"
#include "simulation/result.hpp"

// The explanation as CSV files. A column's name ends in its unit.

namespace astra::tools {

[[nodiscard]] std::string link_csv(const simulation::Result& result);  ///< Needs `Details::links`.
[[nodiscard]] std::string rank_csv(
    const simulation::Result& result);  ///< A row for each rank of the first job.
[[nodiscard]] std::string collective_csv(
    const simulation::Result& result);  ///< Needs `Details::collectives`.

/// The flag that asks for `link_csv`.
[[nodiscard]] SettingKey links_flag();

}  // namespace astra::tools
