#include "search/bandwidth/problem/constraints.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "astra_core/text.hpp"
#include "search/bandwidth/problem/syntax.hpp"

namespace astra::search::bandwidth {
namespace {

constexpr std::size_t kMostConstraints = 200;
/// The range of a constraint's numbers. Outside it, double precision cannot tell a limit from none.
constexpr double kLeastMagnitude = 1e-9;
constexpr double kMostMagnitude = 1e15;

bool is_constant(const Linear& linear) {
  return std::ranges::all_of(linear.factors, [](double factor) { return factor == 0; });
}

Linear times(Linear linear, double scale) {
  for (double& factor : linear.factors) factor *= scale;
  linear.fixed *= scale;
  return linear;
}

Linear plus(Linear linear, const Linear& more) {
  for (std::size_t at = 0; at < more.factors.size(); ++at) linear.factors[at] += more.factors[at];
  linear.fixed += more.fixed;
  return linear;
}

/// Turns the texts of constraints into linear rows.
class ConstraintReader {
 public:
  ConstraintReader(const Problem& problem, std::optional<Quantity> budget)
      : problem_{problem}, budget_{budget} {}

  void read(std::string_view text, std::string_view flag = "--constraint") {
    statement_ = {.flag = flag, .text = text, .example = "\"B1 + B2 == 500\" or \"B1 <= 2*B2\""};
    const std::vector<Expression> parts = statement_.parse();
    if (parts.size() == 1) {
      statement_.refuse(text.substr(text.size()), "a comparison is needed here",
                        "add ==, <= or >=, and a limit");
    }
    for (std::size_t at = 1; at < parts.size(); at += 2) {
      add(parts[at - 1], parts[at].text, parts[at + 1]);
    }
  }

  std::vector<Constraint> finish() {
    if (budget_ && !names_budget_) {
      read(budget_->unit == Unit::dollars ? "cost <= budget" : "total == budget", "--budget");
    }
    return std::move(constraints_);
  }

 private:
  using Unit = Quantity::Unit;

  void add(const Expression& left, std::string_view relation, const Expression& right) {
    if (relation == "<" || relation == ">") {
      statement_.refuse(relation, "an optimum lies on its limit, so the limit must be allowed",
                        fmt::format("write {}=", relation));
    }
    const std::string_view text{left.text.begin(), right.text.end()};
    amounts_.clear();
    measures_.clear();
    const Linear excess =
        times(plus(evaluate(left), times(evaluate(right), -1)), relation == ">=" ? -1 : 1);
    if (is_constant(excess)) {
      statement_.refuse(text, "this limits no bandwidth", "name one, such as B1, on one side only");
    }
    if (!std::ranges::includes(measures_, amounts_)) {
      statement_.refuse(text, "this compares a bandwidth with a cost",
                        "limit a bandwidth with a rate such as 500GB/s, and the cost with 2e6USD");
    }
    const auto in_range = [](double value) {
      return value == 0 ||
             (std::abs(value) >= kLeastMagnitude && std::abs(value) <= kMostMagnitude);
    };
    if (!in_range(excess.fixed) || !std::ranges::all_of(excess.factors, in_range)) {
      statement_.refuse(text, "a number here is out of range",
                        fmt::format("keep them from {:g} to {:g}; a bare bandwidth is in GB/s",
                                    kLeastMagnitude, kMostMagnitude));
    }
    if (constraints_.size() == kMostConstraints) {
      statement_.refuse(text, "there are too many constraints",
                        fmt::format("the limit is {}", kMostConstraints));
    }
    constraints_.push_back({.text = std::string{text},
                            .row = {.factors = excess.factors,
                                    .limit = -excess.fixed,
                                    .equal = relation.starts_with('=')}});
  }

  Linear evaluate(const Expression& expression) {
    using enum Expression::Kind;
    const std::vector<Expression>& parts = expression.parts;
    if (expression.kind == number) return constant(statement_.value_of(expression));
    if (expression.kind == name) return look_up(expression.text);
    if (expression.kind == call) {
      statement_.refuse(parts[0].text, "a constraint has no functions",
                        "multiply with *, and give each side of a max or a min a constraint");
    }
    const Linear first = evaluate(parts[0]);
    if (parts.size() == 1) return times(first, expression.kind == negation ? -1 : 1);
    const Linear second = evaluate(parts[1]);
    if (expression.kind == sum) return plus(first, second);
    if (expression.kind == difference) return plus(first, times(second, -1));
    if (expression.kind == product && is_constant(first)) return times(second, first.fixed);
    if (!is_constant(second)) {
      statement_.refuse(expression.text, "this is not linear",
                        "multiply and divide by numbers only: a ratio reads B1 <= 4*B2");
    }
    if (expression.kind == product) return times(first, second.fixed);
    if (second.fixed == 0) statement_.refuse(parts[1].text, "this divides by zero", "change it");
    return times(first, 1 / second.fixed);
  }

  Linear constant(Quantity quantity) {
    if (quantity.unit != Unit::none) amounts_.insert(quantity.unit);
    return {.factors = std::vector<double>(problem_.size()), .fixed = quantity.value};
  }

  Linear look_up(std::string_view name) {
    if (same_name(name, "cost")) {
      if (!problem_.cost) statement_.refuse(name, "the network has no prices", kHowToPrice);
      measures_.insert(Unit::dollars);
      return *problem_.cost;
    }
    if (same_name(name, "budget")) {
      if (!budget_) {
        statement_.refuse(name, "no budget is given", "add one, such as --budget 500GB/s");
      }
      names_budget_ = true;
      return constant(*budget_);
    }
    measures_.insert(Unit::gigabytes_per_second);
    if (same_name(name, "total")) return {std::vector<double>(problem_.size(), 1)};
    std::vector<std::size_t> found;
    std::vector<std::string> labels;
    for (std::size_t dimension = 0; dimension < problem_.size(); ++dimension) {
      if (same_name(name, fmt::format("B{}", dimension + 1))) return alone(dimension);
      if (same_name(name, problem_.names[dimension])) found.push_back(dimension);
      labels.push_back(problem_.label(dimension));
    }
    if (found.size() == 1) return alone(found[0]);
    statement_.refuse(
        name, found.empty() ? "this name is unknown" : "several dimensions have this name",
        fmt::format("choose among {}, total, cost and budget", fmt::join(labels, ", ")));
  }

  [[nodiscard]] Linear alone(std::size_t dimension) const {
    Linear linear{std::vector<double>(problem_.size())};
    linear.factors[dimension] = 1;
    return linear;
  }

  const Problem& problem_;
  std::optional<Quantity> budget_;
  bool names_budget_ = false;
  Statement statement_;
  // The units in the current comparison: those of its numbers, and those of what it limits.
  std::set<Unit> amounts_;
  std::set<Unit> measures_;
  std::vector<Constraint> constraints_;
};

}  // namespace

std::vector<Constraint> parse_constraints(std::span<const std::string> texts,
                                          const Problem& problem, std::optional<Quantity> budget) {
  ConstraintReader reader{problem, budget};
  for (std::string_view rest : texts) {
    do {
      const std::size_t end = std::min(rest.find(';'), rest.size());
      reader.read(trim_space(rest.substr(0, end)));
      rest = trim_space(rest.substr(std::min(end + 1, rest.size())));
    } while (!rest.empty());
  }
  return reader.finish();
}

}  // namespace astra::search::bandwidth
