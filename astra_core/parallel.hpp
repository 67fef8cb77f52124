#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

// Long work: on all cores, and with word of how far it is.

namespace astra {

/// Hears that `done` of `total` pieces of `work`, such as "points", are finished. It is called
/// from any thread, and cheaply enough for each piece.
using OnProgress = std::function<void(std::string_view work, std::size_t done, std::size_t total)>;

inline void no_progress(std::string_view /*work*/, std::size_t /*done*/, std::size_t /*total*/) {}

/// One for each core that this process may use.
[[nodiscard]] unsigned available_threads();

/// Calls `task` with each index below `count`, which are handed out in order to up to `threads`
/// threads. After an exception no more are, and that of the lowest index is thrown again.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t)>& task);
/// The same, with each index as one piece of `work`.
void parallel_for(std::size_t count, unsigned threads, const OnProgress& progress,
                  std::string_view work, const std::function<void(std::size_t)>& task);

}  // namespace astra
