#include "search/sweep/study.hpp"

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "simulation/settings/resolve.hpp"

namespace astra::search::sweep {
namespace {

std::vector<std::uint64_t> steps_at(const std::vector<Axis>& axes, std::uint64_t point) {
  std::vector<std::uint64_t> steps(axes.size());
  for (std::size_t axis = axes.size(); axis-- > 0; point /= axes[axis].size()) {
    steps[axis] = point % axes[axis].size();
  }
  return steps;
}

std::vector<std::string_view> split_values(const Field& list) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < list.text.size(); ++at) {
    const char c = list.text[at];
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    if (c != ',' || depth != 0) continue;
    items.push_back(list.text.substr(start, at - start));
    start = at + 1;
  }
  if (quoted || depth != 0) list.refuse("leaves a quote or a bracket open", "close it");
  items.push_back(list.text.substr(start));
  return items;
}

}  // namespace

void Axis::append_givens(std::uint64_t step, std::vector<Given>& givens) const {
  if (!cases.empty()) {
    givens.insert(givens.end(), cases[step].begin(), cases[step].end());
    return;
  }
  for (const auto& [name, values, where] : variables) givens.push_back({name, values[step], where});
}

std::uint64_t Study::points() const {
  std::uint64_t count = 1;
  for (const Axis& axis : axes) {
    if (axis.size() > kMaxPoints / count) {
      throw InputError{axis.variables.front().where,
                       fmt::format("with {}, the study has more points than the limit of {}",
                                   axis.variables.front().name, format_count(kMaxPoints)),
                       "vary fewer names, or give them fewer values"};
    }
    count *= axis.size();
  }
  return count;
}

std::vector<std::string> Study::columns() const {
  std::vector<std::string> names;
  for (const Axis& axis : axes) {
    for (const Variable& variable : axis.variables) names.push_back(variable.name);
  }
  return names;
}

std::vector<std::string> Study::values_at(std::uint64_t point) const {
  const std::vector<std::uint64_t> steps = steps_at(axes, point);
  std::vector<std::string> values;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    for (const Variable& variable : axes[axis].variables) {
      values.push_back(variable.values[steps[axis]]);
    }
  }
  return values;
}

std::vector<Given> Study::givens_at(std::uint64_t point) const {
  const std::vector<std::uint64_t> steps = steps_at(axes, point);
  std::vector<Given> givens = fixed;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    axes[axis].append_givens(steps[axis], givens);
  }
  return givens;
}

std::vector<Given> Study::written() const {
  std::vector<Given> givens = fixed;
  for (const Axis& axis : axes) {
    for (const auto& one : axis.cases) givens.insert(givens.end(), one.begin(), one.end());
    if (!axis.cases.empty()) continue;
    for (const auto& [name, values, where] : axis.variables) {
      for (std::string& text : values.written()) givens.push_back({name, std::move(text), where});
    }
  }
  return givens;
}

Axis parse_vary(std::string_view text) {
  const auto equals = text.find('=');
  std::string_view name = trim_space(text.substr(0, equals));
  while (name.starts_with('-')) name.remove_prefix(1);
  if (equals == std::string_view::npos || name.empty()) {
    throw simulation::UsageError{
        fmt::format("--vary {} is not NAME=A,B,...", excerpt(text)),
        "write it as --vary backend=analytical,flow or --vary npus=64..1024:x2"};
  }
  Variable variable{.name = std::string{name}, .where = {"--vary"}};
  const Field list{text.substr(equals + 1), name, variable.where};
  for (std::string_view item : split_values(list)) {
    item = trim_space(item);
    const bool is_quoted = item.size() >= 2 && item.starts_with('"') && item.ends_with('"');
    if (is_quoted) item = item.substr(1, item.size() - 2);
    if (item.empty()) list.refuse("has an empty value", "put one comma between values");
    if (is_quoted) {
      variable.values.add(std::string{item});
    } else {
      variable.values.add_value_or_range({item, name, variable.where});
    }
  }
  return {.variables = {std::move(variable)}};
}

}  // namespace astra::search::sweep
