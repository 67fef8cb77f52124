#pragma once

#include <string>
#include <string_view>

// Whole files in and out. Every failure is an InputError that names the file.

namespace astra {

/// Replaces `bytes` with the file's content, decompressed if it is gzip, and reuses its storage.
/// Refuses an archive or a Git LFS pointer by name.
void read_bytes(const std::string& path, std::string& bytes);

/// Reads a file of UTF-8 text. Drops a byte-order mark, and ends lines with "\n" alone.
[[nodiscard]] std::string read_text(const std::string& path);

/// What `read_text` makes of bytes that `read_bytes` gave, for a reader that looks at them first.
[[nodiscard]] std::string decode_text(std::string bytes, const std::string& path);

/// Writes the file whole or not at all, through symbolic links. A pipe or a device, which cannot be
/// replaced, is written to directly.
void write_file(const std::string& path, std::string_view content);

}  // namespace astra
