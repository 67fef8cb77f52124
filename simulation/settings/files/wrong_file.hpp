#pragma once

#include <cstdint>
#include <string>

#include "astra_core/error.hpp"

// Telling kinds of file apart by their content, so that a wrong one is named for what it is.

namespace astra::simulation {

/// Every kind of file that a user may give, and some that a user may give by mistake.
enum class FileKind : std::uint8_t {
  cluster,
  scenario,
  network,
  system,
  remote_memory,
  logical_dims,
  groups,
  flows,
  placement,
  faults,
  workload,  ///< A workload in a text format.
  model,
  stack,
  storage,
  monarch,
  trace,
  profiler_json,
  execution_json,
};

/// If the file has the marks of a kind that belongs elsewhere, and none of the wanted kind's,
/// throws an InputError that says what it is and where to give it. A file without marks is left to
/// its reader, and so is a pipe, which can be read only once.
void refuse_wrong_file(const std::string& path, FileKind wanted);

/// The text of a file of a known kind. It refuses an empty file, or one of another kind.
[[nodiscard]] std::string read_text_of_kind(const std::string& path, FileKind wanted);

/// Calls a reader of a lower layer, which knows only its own formats. If that refuses a file of
/// another kind, the error says what the file is instead.
[[nodiscard]] auto read_as(FileKind wanted, const auto& read) {
  try {
    return read();
  } catch (const InputError& error) {
    refuse_wrong_file(error.where().file, wanted);
    throw;
  }
}

}  // namespace astra::simulation
