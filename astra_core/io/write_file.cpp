#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "astra_core/error.hpp"
#include "astra_core/io/deferred_signals.hpp"
#include "astra_core/io/descriptor.hpp"
#include "astra_core/io/draft.hpp"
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

void replace_file(const std::string& path, const NextPiece& next) {
  const DeferredSignals deferred;  // So that no draft outlives the program.
  Draft{path, next}.commit();
}

}  // namespace

Draft::Draft(std::string path, const NextPiece& next) : path_{std::move(path)} {
  struct stat old{};
  const bool exists = ::stat(path_.c_str(), &old) == 0;
  if (exists ? ::access(path_.c_str(), W_OK) != 0 : errno != ENOENT) throw write_failure(path_);
  const std::filesystem::path target = link_target(path_);
  target_ = target;
  // Starting from the name's hash keeps thousands of drafts in one folder from trying each other's.
  for (std::size_t number = std::hash<std::string>{}(target_);; ++number) {
    draft_ = target.parent_path() / fmt::format(".astra-{}-{:x}.tmp", ::getpid(), number);
    Descriptor file{::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    if (!file.is_open() && errno == EEXIST) continue;
    if (!file.is_open()) throw write_failure(path_);
    // Some file systems have no permissions to keep, so a failure here is no reason to stop.
    if (exists) ::fchmod(file.number(), old.st_mode & ACCESSPERMS);
    try {
      write_all(file.number(), next, path_);
      if (!file.close()) throw write_failure(path_);
      return;
    } catch (...) {
      ::unlink(draft_.c_str());
      throw;
    }
  }
}

Draft::~Draft() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void Draft::remove_old() const {
  if (::unlink(target_.c_str()) != 0 && errno != ENOENT) throw write_failure(path_);
}

void Draft::commit() {
  if (::rename(draft_.c_str(), target_.c_str()) != 0) throw write_failure(path_);
  draft_.clear();
}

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
    replace_file(path, next);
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
    replace_file(path, next);
    return;
  }
  write_all(file.number(), next, path);
  if (!file.close()) throw write_failure(path);
}

}  // namespace astra
