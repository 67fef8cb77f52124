#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include <boost/locale/utf.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <zlib.h>

#include "astra_core/io/descriptor.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/quantity.hpp"

namespace astra {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::size_t kFirstBuffer = std::size_t{64} << 10U;

/// A kind of file that users bring by mistake, known by the bytes at an offset.
struct ForeignKind {
  std::size_t offset;
  std::string_view magic;
  std::string_view name;
  std::string_view hint;
};

constexpr std::string_view kUnpackHint = "unpack it, and name what was inside";
constexpr std::string_view kWebPageHint = "download the raw file, not the page that shows it";
constexpr auto kForeignKinds = std::to_array<ForeignKind>({
    {0, "version https://git-lfs", "a Git LFS pointer, not the file that it stands for",
     "run \"git lfs pull\" in its repository"},
    {0, "PK\x03\x04", "a zip archive or a spreadsheet",
     "unpack the archive, or save the spreadsheet as CSV"},
    {257, "ustar\0"sv, "a tar archive", kUnpackHint},
    {257, "ustar  \0"sv, "a tar archive", kUnpackHint},
    {0, "7z\xbc\xaf\x27\x1c", "a 7-Zip archive", kUnpackHint},
    {0, "Rar!\x1a\x07", "a RAR archive", kUnpackHint},
    {0, "\3757zXZ", "compressed with xz", "decompress it with unxz; only gzip is read directly"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd",
     "decompress it with unzstd; only gzip is read directly"},
    {4, "1AY&SY", "compressed with bzip2",
     "decompress it with bunzip2; only gzip is read directly"},
    {0, kGzipMagic, "compressed twice", "decompress it once with gunzip"},
    {0, "%PDF-", "a PDF document", "check the path"},
    {0, "<!DOCTYPE html", "a web page", kWebPageHint},
    {0, "<!doctype html", "a web page", kWebPageHint},
});

[[noreturn]] void refuse_unreadable(const std::string& path) {
  const bool is_absent = errno == ENOENT || errno == ENOTDIR;
  const std::string problem = is_absent ? "no such file" : "cannot be read: " + system_reason();
  throw InputError{
      {path}, problem, is_absent ? "check the path" : "check the path and its permissions"};
}

[[noreturn]] void refuse_oversized(const std::string& path) {
  throw InputError{
      {path},
      fmt::format("is larger than the limit of {} for one file", format_size(Bytes{kMaxFileBytes})),
      "check that this is the right file, or split it"};
}

void read_stored_bytes(const std::string& path, std::string& bytes) {
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  struct stat status{};
  if (!file.is_open() || ::fstat(file.number(), &status) != 0) refuse_unreadable(path);
  if (S_ISDIR(status.st_mode)) {
    throw InputError{{path}, "is a folder, not a file", "name a file inside it"};
  }
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
    throw InputError{{path}, "is a device, not a file", "name a file or a pipe"};
  }
  const auto stated = static_cast<std::size_t>(status.st_size);
  if (stated > kMaxFileBytes) refuse_oversized(path);

  // A pipe states no size, and is read to its end. A file usually takes one call.
  const bool is_sized = S_ISREG(status.st_mode) && stated > 0;
  bytes.resize(is_sized ? stated : kFirstBuffer);
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count = ::read(file.number(), bytes.data() + filled, bytes.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) refuse_unreadable(path);
    filled += static_cast<std::size_t>(count);
    if (filled > kMaxFileBytes) refuse_oversized(path);
    if (!is_sized && filled == bytes.size()) bytes.resize(std::min(2 * filled, kMaxFileBytes + 1));
  }
  bytes.resize(filled);
}

void gunzip(std::string& packed, std::string& bytes, const std::string& path) {
  z_stream stream{};
  constexpr int kGzipFraming = 16;
  if (inflateInit2(&stream, MAX_WBITS + kGzipFraming) != Z_OK) throw std::bad_alloc{};
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup{&stream, inflateEnd};
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());

  std::size_t filled = 0;
  while (true) {
    if (filled == bytes.size()) bytes.resize(std::min(2 * filled, kMaxFileBytes + 1));
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data() + filled);
    stream.avail_out = static_cast<uInt>(bytes.size() - filled);
    const int status = inflate(&stream, Z_NO_FLUSH);
    filled = bytes.size() - stream.avail_out;
    const std::size_t consumed = packed.size() - stream.avail_in;

    if (filled > kMaxFileBytes) refuse_oversized(path);
    if (filled > std::max(kGzipAllowance, kMaxGzipRatio * consumed)) {
      throw InputError{{path},
                       fmt::format("expands more than the limit of {} times", kMaxGzipRatio),
                       "if it is what you meant, decompress it with gunzip first"};
    }
    if (status == Z_STREAM_END) {
      // Gzip files may be joined end to end, and padded with zeros.
      if (packed.find_first_not_of('\0', consumed) == std::string::npos) break;
      inflateReset(&stream);
    } else if (status != Z_OK) {
      throw InputError{
          {path, 0, fmt::format("byte {}", consumed)},
          status == Z_BUF_ERROR ? "the gzip data is cut short" : "the gzip data is damaged",
          "copy or download the file again"};
    }
  }
  bytes.resize(filled);
}

/// Ends lines with "\n", whether they ended with "\r\n" or with "\r".
void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

}  // namespace

void read_bytes(const std::string& path, std::string& bytes) {
  read_stored_bytes(path, bytes);
  if (bytes.starts_with(kGzipMagic)) {
    std::string packed = bytes;
    gunzip(packed, bytes, path);
  }
  for (const ForeignKind& kind : kForeignKinds) {
    if (kind.offset < bytes.size() &&
        std::string_view{bytes}.substr(kind.offset).starts_with(kind.magic)) {
      throw InputError{{path}, fmt::format("is {}", kind.name), kind.hint};
    }
  }
}

std::string decode_text(std::string bytes, const std::string& path) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    throw InputError{{path},
                     "is UTF-16 text",
                     "save it as UTF-8, or convert it with \"iconv -f UTF-16 -t UTF-8\""};
  }
  if (bytes.find('\0') != std::string::npos) {
    throw InputError{{path},
                     "is binary data or UTF-16, where UTF-8 text is expected",
                     "check that this is the right file; if it is text, save it as UTF-8"};
  }
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  unify_line_ends(bytes);

  namespace utf = boost::locale::utf;
  for (auto next = bytes.cbegin(); next != bytes.cend();) {
    const auto start = next;
    const utf::code_point letter = utf::utf_traits<char>::decode(next, bytes.cend());
    if (letter == utf::illegal || letter == utf::incomplete) {
      throw InputError{{path, 1 + std::count(bytes.cbegin(), start, '\n')},
                       "is not UTF-8 text",
                       "check that this is the right file; if it is text, save it as UTF-8"};
    }
  }
  return bytes;
}

std::string read_text(const std::string& path) {
  std::string bytes;
  read_bytes(path, bytes);
  return decode_text(std::move(bytes), path);
}

}  // namespace astra
