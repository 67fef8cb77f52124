#include "tools/output/energy.hpp"

#include <string>
#include <utility>

namespace astra::tools {
namespace {

/// A step's energy is read in joules, and a run's in the units of a bill.
std::string format_energy(double joules) {
  for (const auto& [name, scale] :
       {std::pair{"GWh", 3.6e12}, {"MWh", 3.6e9}, {"MJ", 1e6}, {"kJ", 1e3}}) {
    if (joules >= scale) return fmt::format("{} {}", format_figure(joules / scale), name);
  }
  return format_figure(joules) + " J";
}

/// Dollars, with more digits for a step that costs less than a cent.
std::string format_running_cost(double dollars) {
  return dollars < 10 ? '$' + format_figure(dollars) : unit::dollars.format(dollars);
}

constexpr FactUnit kJoules{"J", format_energy};
constexpr FactUnit kRunningCost{"dollars", format_running_cost};
constexpr FactUnit kTokensFor{"tokens", format_figure};

}  // namespace

Facts bill_facts(const simulation::Bill& bill, double seconds, std::optional<double> tokens) {
  const auto tokens_per = [&](std::optional<double> whole) {
    return tokens && whole > 0 ? Datum(*tokens / *whole) : Datum{};
  };
  return {{"energy_joules", "energy", bill.joules, kJoules},
          {"mean_power_watts", "mean power", bill.joules / seconds},
          {"tokens_per_joule", "tokens for a joule", tokens_per(bill.joules), kTokensFor},
          {"electricity_dollars", "cost of electricity", bill.electricity_dollars, kRunningCost},
          {"running_cost_dollars", "running cost", bill.dollars(), kRunningCost},
          {"tokens_per_dollar", "tokens for a dollar", tokens_per(bill.dollars()), kTokensFor}};
}

void add_bill_lines(Report& report, std::string_view span) {
  const auto if_known = [&](std::string_view key, const char* pattern) {
    return report.at(key).is_data() ? report.fill(pattern) : std::string{};
  };
  report.line("Energy", "{energy_joules}{}, at {mean_power_watts} without cooling{}", span,
              if_known("tokens_per_joule", "; {tokens_per_joule} tokens/J"));
  if (!report.at("running_cost_dollars").is_data()) return;
  report.line("Running cost",
              "{running_cost_dollars}{}, of which {electricity_dollars} for electricity{}", span,
              if_known("tokens_per_dollar", "; {tokens_per_dollar} tokens/$"));
}

}  // namespace astra::tools
