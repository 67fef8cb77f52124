#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "simulation/settings/sections/sections.hpp"

// The keys of running a cluster: its power, its faults, and a forecast of a long run.

namespace astra::simulation {

[[nodiscard]] const Section<Fleet>& fleet_section();
[[nodiscard]] const Section<ForecastOptions>& forecast_section();

/// A value such as "1300 USD per 400 Gb/s", cut at "per". The bandwidth is zero if there is none,
/// and its number may be left out.
struct AmountPer {
  Field amount;
  Bandwidth per;
};
[[nodiscard]] AmountPer split_at_per(const Field& field, std::string_view hint);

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
