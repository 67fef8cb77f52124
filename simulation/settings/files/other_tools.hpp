#pragma once

#include <string>
#include <string_view>

namespace astra::simulation {

/// If the text is a file of another tool that looks as if it described a cluster, but that astra
/// cannot use, throws an InputError that names it and says what to do instead.
void refuse_other_tools_file(const std::string& path, std::string_view text);

/// The same for a file that has not been read yet. A pipe, which can be read only once, is passed.
void refuse_other_tools_file(const std::string& path);

}  // namespace astra::simulation
