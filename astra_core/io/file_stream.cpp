#include "astra_core/io/file_stream.hpp"

#include <utility>

#include <fmt/core.h>
#include <zlib.h>

#include "astra_core/error.hpp"
#include "astra_core/io/descriptor.hpp"
#include "astra_core/limits.hpp"

namespace astra {

FileStream::FileStream(std::string path)
    : path_{std::move(path)}, file_{gzopen(path_.c_str(), "rbe")} {
  if (file_ == nullptr) {
    throw InputError{
        {path_}, "cannot be read: " + system_reason(), "check the path and its permissions"};
  }
}

FileStream::~FileStream() { gzclose_r(file_); }

std::size_t FileStream::read(std::span<char> into) {
  const std::size_t count = gzfread(into.data(), 1, into.size(), file_);
  delivered_ += count;
  int status = Z_OK;
  gzerror(file_, &status);
  if (status == Z_ERRNO) {
    throw InputError{{path_}, "cannot be read: " + system_reason(), "check the file's storage"};
  }
  if (status != Z_OK) {
    throw InputError{
        {path_, 0, fmt::format("byte {}", gzoffset(file_))},
        status == Z_BUF_ERROR ? "the gzip data is cut short" : "the gzip data is damaged",
        "copy or download the file again"};
  }
  if (delivered_ > kGzipAllowance &&
      delivered_ > kMaxGzipRatio * static_cast<std::size_t>(gzoffset(file_))) {
    throw InputError{{path_},
                     fmt::format("expands more than the limit of {} times", kMaxGzipRatio),
                     "if it is what you meant, decompress it with gunzip first"};
  }
  return count;
}

}  // namespace astra
