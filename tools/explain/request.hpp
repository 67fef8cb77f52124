#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/command.hpp"
#include "tools/explain/baseline.hpp"

// From the flags that ask for an explanation to the files that hold it.

namespace astra {

struct ExplainRequest {
  Details details;              ///< What the simulation has to work out.
  std::vector<Option> outputs;  ///< Each a flag and its path.
  std::optional<Value> baseline;
};

[[nodiscard]] std::vector<CommandFlag> explain_flags();

/// Refuses whatever can be known to be wrong before the simulation.
[[nodiscard]] ExplainRequest read_explain_request(const Arguments& arguments,
                                                  const Settings& settings);

/// Writes the tables and the timeline, and warns of what a timeline leaves out.
void write_explanation(const ExplainRequest& request, Result& result);

/// Those of `request`, and all that a page shows.
[[nodiscard]] Details page_details(Details request);

}  // namespace astra
