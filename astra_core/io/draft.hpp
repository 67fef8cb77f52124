#pragma once

#include <string>

#include "astra_core/io/write_pieces.hpp"

namespace astra {

/// A file's new content, which lies beside it under a hidden name until it is committed. Several
/// drafts let a set of files be replaced only once all of it is on the disk.
class Draft {
 public:
  /// `path` is absent or a plain file, perhaps behind symbolic links. Refuses a read-only file.
  Draft(std::string path, const NextPiece& next);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  /// Deletes a draft that was not committed.
  ~Draft();

  /// Deletes the old file ahead of `commit`, and leaves a symbolic link to it.
  void remove_old() const;
  /// Replaces the file in one step.
  void commit();

 private:
  std::string path_;
  std::string target_;  ///< Where the symbolic links end.
  std::string draft_;   ///< The hidden file; empty once it is committed.
};

}  // namespace astra
