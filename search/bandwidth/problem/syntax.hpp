#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "search/bandwidth/problem/quantity.hpp"

// The arithmetic in which constraints and loops are written.

namespace astra::search::bandwidth {

/// A syntax tree.
struct Expression {
  enum class Kind : std::uint8_t {
    number,  ///< Perhaps with a unit.
    name,
    call,  ///< Its parts are the function's name and then the arguments.
    bracket,
    negation,
    sum,
    difference,
    product,
    quotient,
    relation,  ///< The sign alone, such as "<=".
  };

  Kind kind = Kind::number;
  std::string_view text;  ///< A view into the statement's text.
  std::vector<Expression> parts;
};

/// The text of one flag.
struct Statement {
  std::string_view flag;
  std::string_view text;
  std::string_view example;  ///< A valid text, for the hint of an error.

  /// Parses the text into expressions, with a relation between each two.
  [[nodiscard]] std::vector<Expression> parse() const;
  [[nodiscard]] Quantity value_of(const Expression& number) const {
    return parse_quantity({number.text, flag, {}});
  }
  /// Throws an InputError that shows the text, and marks `part` of it.
  [[noreturn]] void refuse(std::string_view part, std::string_view problem,
                           std::string_view hint) const;
};

}  // namespace astra::search::bandwidth
