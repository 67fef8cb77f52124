#include "search/bandwidth/problem/loop.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "astra_core/names.hpp"
#include "search/bandwidth/problem/syntax.hpp"

namespace astra::search::bandwidth {
namespace {

class LoopReader {
 public:
  LoopReader(std::string_view text, const Vocabulary& vocabulary)
      : example_{fmt::format("\"{}\"", vocabulary.overlap)},
        statement_{.flag = "--loop", .text = text, .example = example_} {
    for (const Vocabulary::Part& part : vocabulary.parts) symbols_.push_back(part.symbol);
  }

  [[nodiscard]] Loop read() const {
    const std::vector<Expression> parts = statement_.parse();
    if (parts.size() > 1) refuse_form(parts[1].text);
    return convert(parts[0]);
  }

 private:
  [[noreturn]] void refuse_form(std::string_view part) const {
    statement_.refuse(part, "a loop has only sums, max() and multiples of its parts",
                      fmt::format("write it like {}", example_));
  }

  [[nodiscard]] Loop convert(const Expression& expression) const {
    using enum Expression::Kind;
    const std::vector<Expression>& parts = expression.parts;
    if (expression.kind == name) return {.part = look_up(expression.text)};
    if (expression.kind == bracket) return convert(parts[0]);
    if (expression.kind == sum) return join(Loop::Kind::sum, parts);
    if (expression.kind == call && same_name(parts[0].text, "max")) {
      return join(Loop::Kind::maximum, std::span{parts}.subspan(1));
    }
    if (expression.kind != product && expression.kind != quotient) refuse_form(expression.text);

    const bool number_first = expression.kind == product && parts[0].kind == number;
    const Expression& scale = parts[number_first ? 0 : 1];
    if (scale.kind != number) refuse_form(expression.text);
    const auto [value, unit] = statement_.value_of(scale);
    if (unit != Quantity::Unit::none) refuse_form(expression.text);
    Loop loop = convert(parts[number_first ? 1 : 0]);
    loop.factor *= expression.kind == product ? value : 1 / value;
    if (!(loop.factor >= 1e-6 && loop.factor <= 1e6)) {
      statement_.refuse(scale.text, "this factor is out of range", "keep it from 1e-6 to 1e6");
    }
    return loop;
  }

  [[nodiscard]] Loop join(Loop::Kind kind, std::span<const Expression> parts) const {
    Loop loop{kind};
    loop.terms.reserve(parts.size());
    for (const Expression& part : parts) loop.terms.push_back(convert(part));
    return loop;
  }

  [[nodiscard]] std::size_t look_up(std::string_view name) const {
    for (std::size_t part = 0; part < symbols_.size(); ++part) {
      if (same_name(name, symbols_[part])) return part;
    }
    statement_.refuse(
        name, "this name is unknown",
        fmt::format("give no_overlap, overlap, or an expression of {}", fmt::join(symbols_, ", ")));
  }

  std::string example_;
  Statement statement_;
  std::vector<std::string_view> symbols_;
};

}  // namespace

bool Loop::names(std::size_t wanted) const {
  if (kind == Kind::part) return part == wanted;
  return std::ranges::any_of(terms, [&](const Loop& term) { return term.names(wanted); });
}

Sum Loop::time(std::span<const Amount> amounts, Formula& formula) const {
  std::vector<Sum> pieces;
  pieces.reserve(terms.size());
  for (const Loop& term : terms) pieces.push_back(term.time(amounts, formula));
  if (kind == Kind::maximum) pieces = {formula.maximum(std::move(pieces))};
  if (kind == Kind::part) {
    pieces.push_back({.compute = amounts[part].compute});
    for (const auto& bytes : amounts[part].transfers) pieces.push_back(formula.transfer(bytes));
  }
  Sum sum;
  for (const Sum& piece : pieces) sum.add(piece, factor);
  return sum;
}

Loop parse_loop(std::string_view text, const Vocabulary& vocabulary) {
  if (!same_name(text, "no_overlap")) {
    return LoopReader{same_name(text, "overlap") ? vocabulary.overlap : text, vocabulary}.read();
  }
  Loop loop{Loop::Kind::sum};
  loop.terms.resize(vocabulary.parts.size());
  for (std::size_t part = 0; part < loop.terms.size(); ++part) loop.terms[part].part = part;
  return loop;
}

}  // namespace astra::search::bandwidth
