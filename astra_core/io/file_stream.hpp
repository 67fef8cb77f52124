#pragma once

#include <cstddef>
#include <span>
#include <string>

struct gzFile_s;  // NOLINT(readability-identifier-naming): the name is zlib's.

namespace astra {

/// A file that is too large to hold, read piece by piece and decompressed if it is gzip. Every
/// failure is an InputError that names the file.
class FileStream {
 public:
  explicit FileStream(std::string path);
  FileStream(const FileStream&) = delete;
  FileStream& operator=(const FileStream&) = delete;
  ~FileStream();

  /// Returns the number of bytes read, which is less than asked for only at the end of the file.
  [[nodiscard]] std::size_t read(std::span<char> into);

 private:
  std::string path_;
  gzFile_s* file_;
  std::size_t delivered_ = 0;
};

}  // namespace astra
