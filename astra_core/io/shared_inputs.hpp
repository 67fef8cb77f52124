#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <typeindex>
#include <utility>

#include "astra_core/warnings.hpp"

namespace astra {

/// A cache of parsed input files, shared by the runs of a sweep or a search across threads.
class SharedInputs {
 public:
  struct Entry {
    std::shared_ptr<const void> value;
    Warnings warnings;
  };

  explicit SharedInputs(unsigned threads) : threads_{threads} {}

  /// How many threads a reader may use. The runs that wait for it leave their cores free.
  [[nodiscard]] unsigned threads() const { return threads_; }

  /// The first to ask for a key calls `read`, and all get its entry or its InputError. The cache
  /// keeps the `kept` most recently used entries of each type.
  [[nodiscard]] Entry get(std::type_index type, const std::string& key, std::size_t kept,
                          const std::function<Entry()>& read);

 private:
  using Shelf = std::list<std::pair<std::string, std::shared_future<Entry>>>;  ///< Latest first.

  unsigned threads_;
  std::mutex guard_;
  std::map<std::type_index, Shelf> shelves_;
};

/// How many entries of one type are kept.
constexpr std::size_t kSmallInputsKept = 256;
constexpr std::size_t kLargeInputsKept = 8;

/// The result of `read(warnings)`, from the cache unless `shared` is null. `key` must tell apart
/// everything that the result depends on.
template <typename Read, typename T = std::invoke_result_t<Read, Warnings&>>
[[nodiscard]] std::shared_ptr<const T> read_once(SharedInputs* shared, const std::string& key,
                                                 std::size_t kept, Warnings& warnings,
                                                 const Read& read) {
  if (shared == nullptr) return std::make_shared<const T>(read(warnings));
  const SharedInputs::Entry entry = shared->get(typeid(T), key, kept, [&] {
    SharedInputs::Entry made;
    made.value = std::make_shared<const T>(read(made.warnings));
    return made;
  });
  warnings.add(entry.warnings);
  return std::static_pointer_cast<const T>(entry.value);
}

}  // namespace astra
