#pragma once

#include "astra_core/keys/key.hpp"
#include "astra_core/quantity.hpp"
#include "search/sweep/run.hpp"

// The flags that the searches and the sweep have in common.

namespace astra::tools {

[[nodiscard]] SettingKey memory_reserve_flag();
[[nodiscard]] SettingKey work_limit_flag();
[[nodiscard]] SettingKey parts_flag();
[[nodiscard]] SettingKey sbatch_flag();

[[nodiscard]] double parse_work_limit(const Field& field);
[[nodiscard]] double parse_weight(const Field& field);
/// Reads the "I/N" of --part.
[[nodiscard]] search::sweep::Part parse_part(const Field& field);

}  // namespace astra::tools
