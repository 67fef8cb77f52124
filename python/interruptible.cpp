#include "python/interruptible.hpp"

#include <chrono>
#include <future>
#include <mutex>
#include <string>
#include <thread>

#include "astra_core/io/deferred_signals.hpp"
#include "tools/text/progress_line.hpp"

namespace astra::python {

using tools::Pace;

void run_interruptibly(const pybind11::object& on_wait, const InterruptibleWork& work) {
  constexpr std::chrono::milliseconds kBetweenLooks{100};
  const Pace::Clock::time_point start = Pace::Clock::now();
  std::mutex guard;
  Pace pace{start};
  const OnProgress progress = [&](std::string_view name, std::size_t done, std::size_t total) {
    const std::lock_guard lock{guard};
    pace.note(name, done, total, Pace::Clock::now());
  };
  const auto how_far = [&] {
    const std::lock_guard lock{guard};
    return pace.text(Pace::Clock::now());
  };
  std::packaged_task<void(std::stop_token)> task{
      [&](const std::stop_token& stop) { work(stop, progress); }};
  std::future<void> ended = task.get_future();

  const pybind11::gil_scoped_release released;
  // Whatever ends this function stops the worker and waits for it, still without the GIL.
  std::jthread worker;
  {
    // The worker keeps this mask, so that a signal interrupts none of its reads and writes.
    const DeferredSignals deferred;
    worker = std::jthread{std::move(task)};
  }
  while (ended.wait_for(kBetweenLooks) != std::future_status::ready) {
    const pybind11::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set{};
    if (Pace::Clock::now() - start > std::chrono::seconds{1}) on_wait(how_far());
  }
  ended.get();
}

}  // namespace astra::python
