#pragma once

#include <any>
#include <memory>
#include <string_view>
#include <utility>

#include "astra_core/keys/section.hpp"
#include "simulation/settings/topic.hpp"

// What the rows of the table of settings share, beyond those of any table of keys.

namespace astra::simulation {

struct Job;

/// What the files read so far have settled for the rows that follow.
struct FileConventions {
  bool ring_is_one_way = false;  ///< In ASTRA-sim's files, "ring" means a one-way ring.
  /// A job before its own keys are read: the defaults, as ASTRA-sim's files may have changed them.
  const Job* plain_job = nullptr;
};

[[nodiscard]] inline FileConventions conventions_of(const Reading& reading) {
  const auto* settled = std::any_cast<FileConventions>(&reading.settled);
  return settled != nullptr ? *settled : FileConventions{};
}

/// Adds the rows of a part that stays null, and is not written, until one of its keys is given.
template <typename T, typename Part>
void nest_on_demand(Section<T>& outer, std::string_view prefix, const Section<Part>& inner,
                    std::shared_ptr<const Part> T::* member) {
  for (std::size_t row = 0; row < inner.keys().size(); ++row) {
    SettingKey key = inner.keys()[row];
    key.name.insert(0, prefix);
    outer.add(
        std::move(key),
        [=, rows = &inner](T& target, const Value& value, Reading& reading) {
          Part part = target.*member ? *(target.*member) : Part{};
          rows->apply(part, {row, value}, reading);
          target.*member = std::make_shared<const Part>(part);
        },
        [=, rows = &inner](const T& source) {
          return source.*member ? rows->write(*(source.*member), row) : Value{};
        });
  }
}

}  // namespace astra::simulation
