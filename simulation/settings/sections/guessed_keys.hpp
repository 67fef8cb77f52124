#pragma once

#include "astra_core/io/document.hpp"

namespace astra::simulation {

/// Refuses the keys by which people count their hardware, such as "nics", which neither a cluster
/// nor a dimension has. The error says how a cluster file gives the same fact.
void refuse_guessed_keys(const Value& map);

}  // namespace astra::simulation
