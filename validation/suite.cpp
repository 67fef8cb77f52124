#include "validation/suite.hpp"

namespace astra {

std::vector<Suite> all_suites() { return {}; }

}  // namespace astra
