#include "tools/bandwidth/request.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/text.hpp"

namespace astra::bandwidth {
namespace {

constexpr std::size_t kMostBudgets = 1000;
constexpr double kDefaultSteps = 9;

double parse_budget(std::string_view text) {
  const Field field{trim_space(text), "--budget", {}};
  if (!field.text.ends_with('s')) return parse_number(field);
  return static_cast<double>(parse_bandwidth(field).bytes_per_second) / 1e9;
}

/// "500", "100..1000" or "100..1000:50".
void add_budgets(std::string_view text, std::vector<double>& budgets) {
  const Field field{text, "--budget", {}};
  const std::size_t dots = text.find("..");
  const double first = parse_budget(text.substr(0, dots));
  double last = first;
  double step = 1;
  if (dots != std::string_view::npos) {
    const std::string_view rest = text.substr(dots + 2);
    const std::size_t colon = rest.find(':');
    last = parse_budget(rest.substr(0, colon));
    step = colon == std::string_view::npos ? (last - first) / kDefaultSteps
                                           : parse_budget(rest.substr(colon + 1));
    if (last <= first || step == 0) {
      field.refuse("does not rise", "write FIRST..LAST or FIRST..LAST:STEP, such as 100..1000:50");
    }
  }
  const double steps = std::floor(((last - first) / step) + 1e-9);
  if (steps + static_cast<double>(budgets.size()) >= kMostBudgets) {
    field.refuse("makes too many budgets", fmt::format("the limit is {}", kMostBudgets));
  }
  for (int count = 0; count <= static_cast<int>(steps); ++count)
    budgets.push_back(first + (count * step));
}

std::vector<double> read_budgets(const Arguments& arguments) {
  std::vector<double> budgets;
  for (const std::string& list : arguments.all("budget")) {
    for (std::size_t start = 0; start <= list.size();) {
      const std::size_t end = std::min(list.find(',', start), list.size());
      add_budgets(std::string_view{list}.substr(start, end - start), budgets);
      start = end + 1;
    }
  }
  std::ranges::sort(budgets);
  budgets.erase(std::unique(budgets.begin(), budgets.end()), budgets.end());
  return budgets;
}

std::vector<std::string> one_for_each_workload(const Arguments& arguments, std::string_view flag) {
  std::vector<std::string> texts = arguments.all(flag);
  const std::size_t workloads = std::max<std::size_t>(arguments.all("workload").size(), 1);
  if (texts.empty() || texts.size() == workloads) return texts;
  throw UsageError{
      fmt::format("there are {} of --{} and {} of --workload", texts.size(), flag, workloads),
      fmt::format("give each workload its --{}, in the same order", flag)};
}

}  // namespace

Request read_request(const Arguments& arguments) {
  Request request{.settings = arguments.settings,
                  .network = arguments.find("network"),
                  .cost_model = arguments.find("cost-model"),
                  .workloads = arguments.all("workload"),
                  .communicators = one_for_each_workload(arguments, "communicator"),
                  .constraints = arguments.all("constraint"),
                  .budgets = read_budgets(arguments),
                  .shared = arguments.shared};
  for (const std::string& text : one_for_each_workload(arguments, "weight")) {
    const Field field{text, "--weight", {}};
    const double weight = request.weights.emplace_back(parse_number(field));
    if (weight < 1e-9 || weight > 1e9) field.refuse("is out of range", "keep it from 1e-9 to 1e9");
  }
  if (const auto text = arguments.find("loop")) request.loop = *text;
  if (const auto text = arguments.find("objective")) {
    request.objective = parse_choice({*text, "--objective", {}}, kObjectives);
  }
  if (const auto text = arguments.find("effort")) {
    request.effort = parse_choice({*text, "--effort", {}}, kEfforts);
  }
  return request;
}

}  // namespace astra::bandwidth
