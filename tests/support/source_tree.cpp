#include "tests/support/source_tree.hpp"

namespace astra::testing {

std::string source_path(const std::string& path) { return ASTRA_SOURCE_DIR "/" + path; }

}  // namespace astra::testing
