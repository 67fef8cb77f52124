#pragma once

#include "search/bandwidth/study.hpp"
#include "tools/command.hpp"

namespace astra::bandwidth {

[[nodiscard]] Request read_request(const Arguments& arguments);

}  // namespace astra::bandwidth
