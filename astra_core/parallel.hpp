#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

// Running long work on all cores, and reporting its progress.

namespace astra {

/// A callback that is told that `done` of `total` pieces of `work`, such as "points", are finished.
/// Any thread may call it, and it is cheap enough to be called for each piece.
using OnProgress = std::function<void(std::string_view work, std::size_t done, std::size_t total)>;

inline void no_progress(std::string_view /*work*/, std::size_t /*done*/, std::size_t /*total*/) {}

/// The number of cores that this process may use.
[[nodiscard]] unsigned available_threads();

/// Calls `task` with each index below `count`, which are handed out in order to up to `threads`
/// threads. After an exception no more indices are handed out, and the exception of the lowest
/// index is thrown again.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t)>& task);
/// The same, with each index as one piece of `work`.
void parallel_for(std::size_t count, unsigned threads, const OnProgress& progress,
                  std::string_view work, const std::function<void(std::size_t)>& task);

}  // namespace astra
