#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "astra_core/error.hpp"
#include "astra_core/io/deferred_signals.hpp"
#include "astra_core/io/descriptor.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/io/write_pieces.hpp"

namespace astra {
namespace {

/// The error for the system call that has just failed.
InputError write_failure(const std::string& path) {
  std::string_view hint = "check the path and its permissions";
  if (errno == ENOENT) hint = "create its folder first";
  if (errno == EISDIR) hint = "name a file inside that folder";
  if (errno == EPIPE) hint = "check the program that reads it";
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
    hint = "free some space, or write elsewhere";
  return {{path}, "cannot be written: " + system_reason(), hint};
}

void write_all(int descriptor, const NextPiece& next, const std::string& path) {
  for (std::string_view piece = next(); !piece.empty(); piece = next()) {
    write_bytes(descriptor, piece, path);
  }
}

/// Where a chain of symbolic links ends, even if nothing is there yet. The chain has no loop.
std::filesystem::path link_target(std::filesystem::path path) {
  while (true) {
    std::error_code not_a_link;
    const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / next;
  }
}

/// Writes beside the target and then renames, which is atomic. `old` is null for a new file.
void replace_file(const std::string& path, const NextPiece& next, const struct stat* old) {
  const std::filesystem::path target = link_target(path);
  const DeferredSignals deferred;  // So that no draft outlives the program.
  for (int attempt = 0;; ++attempt) {
    const std::filesystem::path draft =
        target.parent_path() / fmt::format(".astra-{}-{}.tmp", ::getpid(), attempt);
    Descriptor file{::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    if (!file.is_open() && errno == EEXIST) continue;
    if (!file.is_open()) throw write_failure(path);
    // Some file systems have no permissions to keep, so a failure here is no reason to stop.
    if (old != nullptr) ::fchmod(file.number(), old->st_mode & ACCESSPERMS);
    try {
      write_all(file.number(), next, path);
      if (!file.close() || ::rename(draft.c_str(), target.c_str()) != 0) throw write_failure(path);
      return;
    } catch (...) {
      ::unlink(draft.c_str());
      throw;
    }
  }
}

}  // namespace

void write_bytes(int descriptor, std::string_view bytes, const std::string& path) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw write_failure(path);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void write_file(const std::string& path, std::string_view content) {
  write_pieces(path, [&] { return std::exchange(content, {}); });
}

void write_pieces(const std::string& path, const NextPiece& next) {
  struct stat old{};
  if (::stat(path.c_str(), &old) != 0) {
    if (errno != ENOENT) throw write_failure(path);
    replace_file(path, next, nullptr);
    return;
  }
  // /dev/stdout may lead to a plain file, which must stay the one that the shell has opened.
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open{};
    if (::fstat(stream, &open) == 0 && open.st_dev == old.st_dev && open.st_ino == old.st_ino) {
      write_all(stream, next, path);
      return;
    }
  }
  Descriptor file{::open(path.c_str(), O_WRONLY | O_CLOEXEC)};
  if (!file.is_open()) throw write_failure(path);
  if (S_ISREG(old.st_mode)) {
    replace_file(path, next, &old);
    return;
  }
  write_all(file.number(), next, path);
  if (!file.close()) throw write_failure(path);
}

}  // namespace astra
