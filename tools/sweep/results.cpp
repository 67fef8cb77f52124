#include "tools/sweep/results.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "simulation/settings/resolve.hpp"
#include "tools/report/report.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/shell.hpp"

namespace astra::sweep {
namespace {

/// They say what was asked or how it was worked out, and would make every row several times longer.
constexpr auto kLeftOut = std::to_array<std::string_view>(
    {"settings", "simulated", "model", "critical_path", "bottleneck.sentence", "members", "splits",
     "plan.layers_by_chunk", "layers_by_chunk"});
/// Their keys are results in their own right, and get no prefix.
constexpr auto kOpened = std::to_array<std::string_view>({"best", "hardware", "rows", "breakdown"});
constexpr std::size_t kLongestList = 16;
constexpr std::size_t kLongestWarnings = 1000;

bool is_among(std::string_view name, const auto& names) {
  return std::ranges::find(names, name) != names.end();
}

/// A table is valid UTF-8, whatever a user's files are called.
std::string scalar_text(const Json& value) {
  if (value.is_string()) return printable(value.get_ref<const std::string&>());
  if (value.is_number_float())
    return std::isfinite(value.get<double>()) ? fmt::format("{}", value.get<double>()) : "";
  return value.is_null() || value.is_binary() ? "" : value.dump();
}

void flatten(const Json& value, const std::string& name, Results& results);

void flatten_list(const Json& list, const std::string& name, Results& results) {
  const auto is_number = [](const Json& item) { return item.is_number(); };
  if (name == "rows" && list.size() > 1) {
    throw UsageError{
        fmt::format("the command gives {} results, and a point has one row", list.size()),
        "give it a single size, and vary the sizes with --vary size=..."};
  }
  if (name == "rows" && list.size() == 1) {
    flatten(list.front(), name, results);
  } else if (name == "command") {
    results.emplace(name, "astra simulate " + shell_line(list.get<std::vector<std::string>>()));
  } else if (list.size() <= kLongestList && std::all_of(list.begin(), list.end(), is_number)) {
    for (std::size_t at = 0; at < list.size(); ++at) {
      flatten(list[at], fmt::format("{}.{}", name, at + 1), results);
    }
  }
}

/// Of two scalars with one name, the first stays.
void flatten(const Json& value, const std::string& name, Results& results) {
  if (is_among(name, kLeftOut) && (value.is_structured() || name != "model")) return;
  if (value.is_array()) {
    flatten_list(value, name, results);
  } else if (value.is_object()) {
    const std::string prefix = name.empty() || is_among(name, kOpened) ? "" : name + '.';
    for (const auto& [key, inner] : value.items()) flatten(inner, prefix + key, results);
  } else if (std::string text = scalar_text(value); !text.empty()) {
    results.emplace(name, std::move(text));
  }
}

std::string joined_warnings(const Warnings& warnings) {
  std::string text;
  for (const std::string& warning : warnings.list()) {
    if (!text.empty()) text += kBetweenWarnings;
    if (text.size() > kLongestWarnings) return text + "and more";
    text += printable(warning);
  }
  return text;
}

/// Numbers and truth values go without quotes.
Json cell_json(const std::string& text) {
  Json plain = Json::parse(text, nullptr, false);
  return plain.is_number() || plain.is_boolean() ? plain : Json(text);
}

Json point_json(const Heading& heading, std::uint64_t point,
                const std::vector<std::string>& values) {
  Json json{{"point", point + 1}};
  for (std::size_t at = 0; at < values.size(); ++at)
    json[heading.varied[at]] = cell_json(values[at]);
  return json;
}

}  // namespace

Results results_of(const Report& report, std::span<const std::string> varied) {
  Results flat;
  flatten(report.data, "", flat);
  // Every table has time_ns: a command may call its time something longer, such as cycle_time_ns.
  for (const auto& [key, value] : report.data.items()) {
    if (key.ends_with(kTimeColumn) && value.is_number())
      flat.emplace(kTimeColumn, scalar_text(value));
  }
  Results results;
  for (auto& [name, text] : flat) {
    const bool is_taken =
        is_among(name, varied) || (is_standing_column(name) && name != kTimeColumn);
    results.emplace(is_taken ? "result." + name : name, std::move(text));
  }
  if (std::string text = joined_warnings(report.warnings); !text.empty()) {
    results.emplace(kWarningsColumn, std::move(text));
  }
  return results;
}

Json outcome_json(const Outcome& outcome) {
  const Digest& digest = outcome.digest;
  const auto row_json = [&](const Row& row) {
    Json json = point_json(outcome.heading, row.point, row.values);
    for (const std::string& name : digest.layout.results) {
      if (!row.text(name).empty()) json[name] = cell_json(row.results.at(name));
    }
    return json;
  };
  const auto design_json = [&](const Design& design) {
    Json json = point_json(outcome.heading, design.point, design.values);
    json.update({{kTimeColumn, design.time_ns}, {kCostColumn, design.cost_dollars}});
    return json;
  };
  Json body{{"table", outcome.table},
            {"study", outcome.heading.study},
            {"points", outcome.heading.points},
            {"succeeded", digest.succeeded},
            {"failed", digest.failed()},
            {"missing", outcome.heading.points - digest.rows},
            {"run", outcome.run},
            {"best_points", json_list(digest.best, row_json)},
            {"pareto_front", json_list(digest.front, design_json)}};
  if (const auto& submission = outcome.submission) {
    body["slurm"] = {{"parts", submission->parts},
                     {"tasks", submission->tasks},
                     {"array_jobs", submission->arrays},
                     {"merge_job", submission->merge},
                     {"folder", submission->folder}};
  }
  return body;
}

}  // namespace astra::sweep
