#include "astra_core/io/shared_inputs.hpp"

#include <algorithm>

#include "astra_core/error.hpp"

namespace astra {

SharedInputs::Entry SharedInputs::get(std::type_index type, const std::string& key,
                                      std::size_t kept, const std::function<Entry()>& read) {
  std::unique_lock lock{guard_};
  Shelf& shelf = shelves_[type];
  const auto found = std::ranges::find(shelf, key, &Shelf::value_type::first);
  if (found != shelf.end()) {
    shelf.splice(shelf.begin(), shelf, found);
    const std::shared_future<Entry> known = found->second;
    lock.unlock();
    return known.get();
  }

  std::promise<Entry> promise;
  const std::shared_future<Entry> fresh = shelf.emplace_front(key, promise.get_future()).second;
  if (shelf.size() > kept) shelf.pop_back();
  lock.unlock();
  try {
    promise.set_value(read());
  } catch (const InputError&) {
    promise.set_exception(std::current_exception());
  } catch (...) {
    // A lack of memory may pass, so the next to ask tries again.
    promise.set_exception(std::current_exception());
    lock.lock();
    shelf.remove_if([&](const auto& entry) { return entry.first == key; });
  }
  return fresh.get();
}

}  // namespace astra
