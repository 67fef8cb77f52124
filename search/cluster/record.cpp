#include "search/cluster/record.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <fmt/format.h>

#include "search/bandwidth/simulated/scaling.hpp"

namespace astra::search::design {

using workloads::Plan;

namespace {

constexpr std::string_view kBandwidthsColumn = "bandwidths_GBps";
constexpr std::string_view kNever = "never";

/// The name of a workload's column. With one workload, the names are those of any sweep.
std::string column_for(const Candidate& candidate, std::size_t workload, std::string_view name) {
  if (candidate.evaluations.size() == 1) return std::string{name};
  return fmt::format("workload{}.{}", workload + 1, name);
}

std::string exact_nanoseconds(Time time) {
  return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
}

std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words;
  std::istringstream stream{std::string{text}};
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

Plan plan_from(const Evaluation& evaluation, std::string_view text, const Location& where) {
  Plan plan = evaluation.settings.jobs.front().training->plan;
  for (const std::string_view word : words_in(text)) {
    const std::string_view key = word.substr(0, word.find('='));
    const std::string_view value = word.substr(std::min(key.size() + 1, word.size()));
    set_key(plan, workloads::plan_keys(), key, {value, key, where});
  }
  return plan;
}

void restore_finding(Candidate& candidate, std::size_t workload, const sweep::Row& row,
                     const Location& where) {
  Evaluation& evaluation = candidate.evaluations[workload];
  Finding& finding = evaluation.finding;
  const auto cell = [&](std::string_view name) {
    return Field{row.text(column_for(candidate, workload, name)), name, where};
  };
  if (!cell("time_ns").text.empty()) {
    const Time time = parse_time_in(cell("time_ns"), 1ns);
    if (!finding.plan || time < finding.time) {
      finding = {
          .compute_bound = finding.compute_bound,
          .bound = finding.bound,
          .plan = std::make_shared<const Plan>(plan_from(evaluation, cell("plan").text, where)),
          .time = time};
    }
    if (const Field days = cell("days"); time == finding.time && !days.text.empty()) {
      finding.days = days.text == kNever ? kUnlimited : parse_number(days);
    }
  }
  finding.bound = std::max(finding.bound, parse_time_in(cell("lower_bound_ns"), 1ns));
  if (finding.plan) finding.bound = std::min(finding.bound, finding.time);
}

}  // namespace

std::vector<std::string> plan_choices(const Evaluation& evaluation) {
  const Section<Plan>& keys = workloads::plan_keys();
  std::vector<std::string> choices;
  for (std::size_t row = 0; row < keys.keys().size(); ++row) {
    const std::string text = keys.write(*evaluation.finding.plan, row).text;
    if (text == keys.write(evaluation.settings.jobs.front().training->plan, row).text) continue;
    choices.push_back(fmt::format("{}={}", keys.keys()[row].name, text));
  }
  return choices;
}

sweep::Row row_of(const Candidate& candidate) {
  sweep::Row row{.point = candidate.point, .values = candidate.values};
  sweep::Results& cells = row.results;
  if (!candidate.refusal.empty()) {
    row.status = sweep::kFailed;
    cells.emplace(sweep::kReasonColumn, candidate.refusal);
    return row;
  }
  row.status = sweep::kOk;
  const bool is_fixed = candidate.state == Candidate::State::fixed;
  if (is_fixed && candidate.bill.dollars > 0) {
    cells.emplace(sweep::kCostColumn, fmt::format("{:.2f}", candidate.bill.dollars));
  }
  if (is_fixed && candidate.bill.watts > 0) {
    cells.emplace("power_watts", fmt::format("{:.1f}", candidate.bill.watts));
  }
  if (is_fixed && candidate.free) {
    cells.emplace(kBandwidthsColumn, fmt::format("{}", fmt::join(candidate.bandwidths, " ")));
  }
  for (std::size_t at = 0; at < candidate.evaluations.size(); ++at) {
    const Finding& finding = candidate.evaluations[at].finding;
    const auto put = [&](std::string_view name, std::string text) {
      if (!text.empty()) cells.emplace(column_for(candidate, at, name), std::move(text));
    };
    put("lower_bound_ns", exact_nanoseconds(finding.bound));
    if (!finding.plan || !is_fixed) continue;
    put("time_ns", exact_nanoseconds(finding.time));
    put("plan", fmt::format("{}", fmt::join(plan_choices(candidate.evaluations[at]), " ")));
    if (!finding.days) continue;
    put("days",
        std::isfinite(*finding.days) ? fmt::format("{}", *finding.days) : std::string{kNever});
  }
  return row;
}

void restore(Candidate& candidate, const sweep::Row& row, const std::string& path) {
  if (!candidate.refusal.empty()) return;
  if (row.status == sweep::kFailed) {
    candidate.refusal = row.text(sweep::kReasonColumn);
    return;
  }
  const Location where{path, 0, fmt::format("point {}", row.point + 1)};
  if (candidate.free) {
    Split split;
    for (const std::string& word : words_in(row.text(kBandwidthsColumn))) {
      split.push_back(parse_number({word, kBandwidthsColumn, where}));
    }
    const bool is_open = candidate.state != Candidate::State::fixed;
    if (is_open && split.size() == candidate.bandwidths.size()) {
      candidate.rebuild(bandwidth::with_split(candidate.free->given, split));
    } else if (!split.empty() && split != candidate.bandwidths) {
      return;  // The row's times are those of another network.
    }
  }
  for (std::size_t at = 0; at < candidate.evaluations.size(); ++at) {
    restore_finding(candidate, at, row, where);
  }
}

void restore_table(Candidates& candidates, const sweep::Heading& heading, const std::string& path) {
  sweep::RowReader reader{path};
  while (const std::optional<sweep::Row> row = reader.next()) {
    if (reader.layout().heading != heading) {
      throw sweep::TableError{
          {path},
          fmt::format("this part is {}", reader.layout().heading.difference_from(heading)),
          "merge with the program, flags and files that the parts were run with"};
    }
    restore(candidates[row->point], *row, path);
  }
}

}  // namespace astra::search::design
