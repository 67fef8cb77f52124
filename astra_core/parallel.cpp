#include "astra_core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include <sched.h>

namespace astra {

// A batch system or a container may allow far fewer cores than the machine has.
unsigned available_threads() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::mutex guard;
  std::size_t first_failed = count;
  std::exception_ptr failure;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        task(index);
      } catch (...) {
        next = count;
        const std::lock_guard lock{guard};
        if (index < first_failed) {
          first_failed = index;
          failure = std::current_exception();
        }
      }
    }
  };
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min<std::size_t>(threads, count)) others.emplace_back(work);
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_for(std::size_t count, unsigned threads, const OnProgress& progress,
                  std::string_view work, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> done = 0;
  progress(work, 0, count);
  parallel_for(count, threads, [&](std::size_t index) {
    task(index);
    progress(work, ++done, count);
  });
}

}  // namespace astra
