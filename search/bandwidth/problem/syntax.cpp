#include "search/bandwidth/problem/syntax.hpp"

#include <algorithm>
#include <functional>
#include <string>

#include <boost/spirit/home/x3.hpp>
#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"

namespace astra::search::bandwidth {
namespace {

/// In characters. This limit also bounds the depth of an expression.
constexpr std::size_t kLongestStatement = 1000;

namespace grammar {

namespace x3 = boost::spirit::x3;
using Kind = Expression::Kind;

// The rules' actions build expressions on a stack. Past an operator, a rule either matches or
// throws, so that no action has to be undone.
using Stack = std::vector<Expression>;

Stack& stack_of(const auto& context) { return x3::get<Stack>(context).get(); }

std::string_view matched(const auto& context) {
  return trim_space({x3::_attr(context).begin(), x3::_attr(context).end()});
}

void adopt_last(Stack& stack) {
  Expression last = std::move(stack.back());
  stack.pop_back();
  stack.back().text = {stack.back().text.begin(), last.text.end()};
  stack.back().parts.push_back(std::move(last));
}

/// Makes the last expression the first part of a new one.
void wrap_last(Stack& stack, Kind kind) {
  Expression outer{kind, stack.back().text};
  outer.parts.push_back(std::move(stack.back()));
  stack.back() = std::move(outer);
}

constexpr auto push(Kind kind) {
  return [kind](const auto& context) { stack_of(context).push_back({kind, matched(context)}); };
}
constexpr auto wrap(Kind kind) {
  return [kind](const auto& context) { wrap_last(stack_of(context), kind); };
}
constexpr auto kAdopt = [](const auto& context) { adopt_last(stack_of(context)); };
constexpr auto kWiden = [](const auto& context) {
  stack_of(context).back().text = matched(context);
};

const x3::rule<struct SumRule> sum{"a number or a name"};
const x3::rule<struct ProductRule> product{"a number or a name"};
const x3::rule<struct FactorRule> factor{"a number or a name"};
const x3::rule<struct CloseRule> close{"\")\""};

const auto digit = x3::char_('0', '9');
const auto letter = x3::char_('a', 'z') | x3::char_('A', 'Z') | '_';
const auto decimal = ((+digit >> -('.' >> *digit)) | ('.' >> +digit)) >>
                     -(x3::char_("eE") >> -x3::char_("+-") >> +digit);
const auto rate = +(letter - 'p') >> (x3::lit("/s") | "ps");
const auto unit = *x3::lit(' ') >> (rate | x3::no_case["usd"]) >> !letter;
const auto number = x3::raw[x3::lexeme[decimal >> -unit]][push(Kind::number)];
const auto name = x3::raw[x3::lexeme[letter >> *(letter | digit)]][push(Kind::name)];
const auto arguments =
    x3::lit('(')[wrap(Kind::call)] >> x3::expect[sum][kAdopt] % ',' >> x3::expect[close];
const auto relation = x3::raw[x3::lit("==") | "<=" | ">=" | '=' | '<' | '>'][push(Kind::relation)];

// NOLINTBEGIN(readability-identifier-naming)
const auto close_def = x3::lit(')');
const auto factor_def =
    number | x3::raw[name >> -arguments][kWiden] |
    x3::raw['(' >> x3::expect[sum][wrap(Kind::bracket)] >> x3::expect[close]][kWiden] |
    x3::raw[x3::lit('-') >> x3::expect[factor][wrap(Kind::negation)]][kWiden];
const auto product_def = factor >> *((x3::lit('*')[wrap(Kind::product)] |
                                      x3::lit('/')[wrap(Kind::quotient)]) >>
                                     x3::expect[factor][kAdopt]);
const auto sum_def = product >>
                     *((x3::lit('+')[wrap(Kind::sum)] | x3::lit('-')[wrap(Kind::difference)]) >>
                       x3::expect[product][kAdopt]);
BOOST_SPIRIT_DEFINE(sum, product, factor, close)
// NOLINTEND(readability-identifier-naming)

}  // namespace grammar
}  // namespace

std::vector<Expression> Statement::parse() const {
  namespace x3 = grammar::x3;
  const std::string hint = fmt::format("write it like {}", example);
  if (text.size() > kLongestStatement) {
    throw InputError{{std::string{flag}},
                     fmt::format("{} is too long", excerpt(text)),
                     fmt::format("the limit is {} characters", kLongestStatement)};
  }
  std::size_t depth = 0;
  for (const char& letter : text) {
    if (letter == ')' && depth > 0) --depth;
    if (letter != '(' || ++depth <= kMaxNesting) continue;
    refuse({&letter, 1}, "the brackets are too deep", fmt::format("the limit is {}", kMaxNesting));
  }
  grammar::Stack stack;
  const char* next = text.begin();
  const auto word_at = [&](const char* place) {
    return trim_space({place, text.end()}).substr(0, 1);
  };
  try {
    x3::phrase_parse(
        next, text.end(),
        x3::with<grammar::Stack>(std::ref(stack))[x3::expect[grammar::sum] % grammar::relation],
        x3::char_(" \t\r\n"));
  } catch (const x3::expectation_failure<const char*>& failure) {
    refuse(word_at(failure.where()), fmt::format("{} is needed here", failure.which()), hint);
  }
  if (next != text.end()) {
    refuse(word_at(next),
           *next == ')' ? "this bracket closes nothing" : "an operator is needed here", hint);
  }
  return stack;
}

void Statement::refuse(std::string_view part, std::string_view problem,
                       std::string_view hint) const {
  std::string shown{text};
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' '; }, ' ');
  const auto column = static_cast<std::size_t>(part.begin() - text.begin());
  throw InputError{{std::string{flag}},
                   fmt::format("{}\n    {}\n    {}{}", problem, shown, std::string(column, ' '),
                               std::string(std::max<std::size_t>(part.size(), 1), '^')),
                   hint};
}

}  // namespace astra::search::bandwidth
