#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "astra_core/facts/unit.hpp"
#include "astra_core/units.hpp"

// Results as data. Each has a key for programs, a label for people, and a unit.

namespace astra {

struct Fact;
using Facts = std::vector<Fact>;
/// A table. Its rows need not have the same keys.
using Rows = std::vector<Facts>;

/// A figure for each rank. There may be a million, so they are read where the simulation left them.
struct RankArray {
  std::size_t size = 0;
  std::function<double(std::size_t)> at;
};

/// The value of a fact. A datum is immutable, so copies share their lists and groups.
class Datum {
 public:
  enum class Kind : std::uint8_t {
    absent,  ///< Programs get no key for it.
    null,
    flag,
    integer,
    number,
    text,
    list,
    group,
    by_rank,
  };

  Datum() = default;
  Datum(std::nullptr_t) : kind_{Kind::null} {}
  template <std::integral Whole>
  Datum(Whole whole)
      : kind_{std::same_as<Whole, bool> ? Kind::flag : Kind::integer},
        integer_{static_cast<std::int64_t>(whole)} {}
  Datum(double number) : kind_{Kind::number}, number_{number} {}
  Datum(Time time) : Datum{to_nanoseconds(time), unit::time} {}
  Datum(Bytes size) : Datum{size.count, unit::size} {}
  Datum(Bandwidth rate) : Datum{gigabytes_per_second(rate), unit::rate} {}
  Datum(std::string text) : kind_{Kind::text}, text_{std::move(text)} {}
  Datum(std::string_view text) : Datum{std::string{text}} {}
  Datum(const char* text) : Datum{std::string{text}} {}
  Datum(Facts members);
  Datum(RankArray array);
  /// An empty optional makes an absent datum.
  template <typename T>
  Datum(const std::optional<T>& value) : Datum{value ? Datum(*value) : Datum{}} {}
  template <typename T>
  Datum(const std::vector<T>& items)
      : Datum{list_of(std::vector<Datum>(items.begin(), items.end()))} {}
  /// Gives a value a unit; for a list, the unit of each item. The unit must outlive the value.
  Datum(Datum value, const FactUnit& unit) : Datum{std::move(value)} { unit_ = &unit; }

  /// A number or a truth value if that is how JSON would read the text, and otherwise the text.
  [[nodiscard]] static Datum read(const std::string& text);
  /// The same value, which people see as `text`.
  [[nodiscard]] Datum shown_as(std::string text) const;

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_number() const { return kind_ == Kind::integer || kind_ == Kind::number; }
  [[nodiscard]] const FactUnit* unit() const { return unit_; }  ///< Null if the datum has no unit.

  [[nodiscard]] std::int64_t integer() const { return integer_; }  ///< A flag gives 0 or 1.
  [[nodiscard]] double number() const;
  /// The text of a text datum, or what `shown_as` gave to another kind.
  [[nodiscard]] const std::string& text() const { return text_; }
  // `items` is empty unless the datum is a list, and `members` unless it is a group.
  [[nodiscard]] std::span<const Datum> items() const;
  [[nodiscard]] std::span<const Fact> members() const;
  [[nodiscard]] const RankArray& by_rank() const;

  /// "25.48 ms", "yes", "17, 15"; "-" for null.
  [[nodiscard]] std::string for_people() const;
  /// A flag, a number or null, as JSON writes it.
  [[nodiscard]] std::string for_programs() const;

 private:
  [[nodiscard]] static Datum list_of(std::vector<Datum> items);

  Kind kind_ = Kind::absent;
  const FactUnit* unit_ = nullptr;
  std::int64_t integer_ = 0;
  double number_ = 0;
  std::string text_;
  std::shared_ptr<const void> parts_;
};

/// One named result.
struct Fact {
  /// What becomes of the fact where a whole result must be one row, as in a sweep.
  enum class Role : std::uint8_t {
    result,
    detail,  ///< Describes the request or the method, and is omitted from the row.
    opened,  ///< A group, or a table of one row, whose facts are results under their own keys.
  };

  std::string key;    ///< A key ends in its unit, and never changes once released.
  std::string label;  ///< In lower case, as within a sentence.
  Datum value;
  Role role = Role::result;

  Fact(std::string_view name, std::string_view words, Datum datum, Role use = Role::result);
  Fact(std::string_view name, std::string_view words, Datum datum, const FactUnit& unit);
  // A cell that only people see has no key.
  Fact(std::string_view words, Datum datum);
  Fact(std::string_view words, Datum datum, const FactUnit& unit);

  [[nodiscard]] bool is_data() const { return !key.empty() && value.kind() != Datum::Kind::absent; }
};

[[nodiscard]] Facts operator+(Facts first, const Facts& second);

/// Finds a fact by its key, by a path such as "run.days", or by its label if it has no key. Null if
/// there is none.
[[nodiscard]] const Fact* find_fact(std::span<const Fact> facts, std::string_view path);

/// A list or a table, with what `convert` makes of each item.
template <typename Items, typename Convert>
[[nodiscard]] auto each(const Items& items, const Convert& convert) {
  std::vector<std::decay_t<decltype(convert(*std::begin(items)))>> all;
  all.reserve(std::size(items));
  for (const auto& item : items) all.push_back(convert(item));
  return all;
}

/// Null in place of absent, for a key that programs can count on.
[[nodiscard]] Datum or_null(Datum value);
[[nodiscard]] Datum only_if(bool is_present, Datum value);

/// `part` as a share of `whole`; null if that takes no time.
[[nodiscard]] Datum time_share(Time part, Time whole);
/// By what share `after` is longer than `before`.
[[nodiscard]] Datum time_change(Time before, Time after);
/// How many times as fast `after` is; null if all of the time has gone.
[[nodiscard]] Datum time_speedup(Time before, Time after);

struct FactDescription {
  std::string path;  ///< "rows[].time_ns"
  std::string label;
  std::string_view unit;
};

/// Lists every labelled key once, including those whose value is absent.
[[nodiscard]] std::vector<FactDescription> describe_facts(std::span<const Fact> facts);

}  // namespace astra
