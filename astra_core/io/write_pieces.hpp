#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace astra {

/// Gives a file's content a piece at a time, and then an empty piece. Each lasts until the next.
using NextPiece = std::function<std::string_view()>;

/// `write_file` for content that is too large to hold. If `next` throws, a plain file is as it was.
void write_pieces(const std::string& path, const NextPiece& next);

/// Writes to an open file, which `path` names in the InputError of a failure.
void write_bytes(int descriptor, std::string_view bytes, const std::string& path);

}  // namespace astra
