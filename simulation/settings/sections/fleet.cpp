// The keys of a cluster's power, running costs and faults.

#include "simulation/forecast/fleet.hpp"

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/sections/operations.hpp"

namespace astra::simulation {
namespace {

constexpr Codec<Wattage> kWattage{
    [](const Value& value) {
      const auto [amount, per] =
          split_at_per(value.field(), R"(write "25 W" for each part, or "25 W per 400 Gb/s")");
      return Wattage{parse_power(amount), per};
    },
    [](const Wattage& each) {
      if (each.per == Bandwidth{}) return scalar(fmt::format("{} W", each.watts));
      return scalar(fmt::format("{} W per {}", each.watts, codec::bandwidth.print(each.per).text));
    }};

constexpr Codec<Wattage> kHostWattage{
    [](const Value& value) { return Wattage{parse_power(value.field())}; }, kWattage.print};

/// "0.08 USD per kWh", "$80/MWh"; a price alone is that of a kWh.
constexpr Codec<double> kElectricityPrice{
    [](const Value& value) {
      const Field field = value.field();
      const std::string folded = fold_case(field.text);
      std::string_view rest = trim_space(folded);
      const auto take = [&](std::string_view suffix) {
        const bool is_there = rest.ends_with(suffix);
        if (is_there) rest = trim_space(rest.substr(0, rest.size() - suffix.size()));
        return is_there;
      };
      const bool by_megawatt_hour = take("mwh");
      const bool lacks_per = (by_megawatt_hour || take("kwh")) && !take("per") && !take("/");
      const bool has_sign = rest.starts_with('$');
      if (lacks_per || (!has_sign && !take("usd"))) {
        field.refuse("is not a price of energy", R"(write it like "0.08 USD per kWh")");
      }
      const double dollars = parse_number({rest.substr(has_sign ? 1 : 0), field.name, field.where});
      if (dollars > 1e6) field.refuse("is out of range", R"(write it like "0.08 USD per kWh")");
      return by_megawatt_hour ? dollars / 1000 : dollars;
    },
    [](const double& dollars) { return scalar(fmt::format("{} USD per kWh", dollars)); }};

double parse_pue(const Field& field) {
  const double pue = parse_number(field);
  if (pue < 1 || pue > 10) field.refuse("is out of range", "give a factor from 1 to 10");
  return pue;
}

double parse_years(const Field& field) {
  const double years = parse_number(field);
  if (years < 0.01 || years > 100) field.refuse("is out of range", "give from 0.01 to 100 years");
  return years;
}

double parse_yearly_rate(const Field& field) {
  const double rate = parse_share(field);
  if (rate > 1e6) field.refuse("is out of range", "count faults for each part and year, as in 0.1");
  return rate;
}

void add_power_keys(Section<Fleet>& section) {
  struct Row {
    Consumer consumer;
    std::string_view full;
    std::string_view idle;
  };
  constexpr auto kRows = std::to_array<Row>({
      {Consumer::host,
       "The full-load power of the rest of the node, for each NPU; by default 45% of the NPU's",
       "The idle power of the rest of the node, for each NPU; by default 40% of its full-load "
       "power"},
      {Consumer::network_switch,
       "A switch's full-load power, each or by the bandwidth of its ports in use; by default 747 W "
       "per 25.6 Tb/s",
       "A switch's idle power; by default 80% of its full-load power"},
      {Consumer::nic,
       "A NIC's full-load power, each or by bandwidth; by default 24.9 W per 400 Gb/s",
       "A NIC's idle power; by default 80% of its full-load power"},
      {Consumer::transceiver,
       "A transceiver's full-load power, each or by bandwidth; by default 9 W per 400 Gb/s",
       "A transceiver's idle power; by default its full-load power"},
  });
  for (const Row& row : kRows) {
    const std::string name = fmt::format("power.{}", name_of(row.consumer, kConsumers));
    const Codec<Wattage> wattage = row.consumer == Consumer::host ? kHostWattage : kWattage;
    const Section<PowerRating> rating{{{name, row.full}, &PowerRating::full, wattage},
                                      {{name + "_idle", row.idle}, &PowerRating::idle, wattage}};
    section.nest("", rating, [index = index_of(row.consumer)](auto& fleet) -> auto& {
      return fleet.power[index];
    });
  }
  section.add({"power.pue",
               "Power usage effectiveness: the building's power over the cluster's. It multiplies "
               "the electricity bill"},
              &Fleet::pue, codec::kNumber<parse_pue>);
}

void add_failure_keys(Section<Fleet>& section) {
  /// By `FailureKind`.
  constexpr std::array kHelp{
      "Failures of an NPU that stop the job, for each NPU and year, without those of its memory",
      "Failures of an NPU's memory, for each NPU and year",
      "Failures of a server's CPUs, disks and power, and its maintenance, for each server and year",
      "Failures for each NIC and year",
      "Failures for each transceiver and year",
      "Failures for each switch and year",
      "Software crashes and hangs, for each NPU and year"};
  for (const auto& [name, kind] : kFailureKinds) {
    const std::size_t index = index_of(kind);
    section.add(
        {fmt::format("faults.{}", name), kHelp[index]},
        [index](Fleet& fleet, const Value& value, Reading&) {
          fleet.failure_rates[index] = parse_yearly_rate(value.field());
        },
        [index](const Fleet& fleet) { return codec::print_number(fleet.failure_rates[index]); });
  }
}

Section<PassingFault> passing_fault_section(std::string_view rate_help) {
  return {{{"rate", rate_help}, &PassingFault::rate, codec::kNumber<parse_yearly_rate>},
          {{"speed", "The part's speed during such a fault, as a share of nominal"},
           &PassingFault::speed,
           Codec<double>{parse_speed, codec::print_number, ValueType::number}},
          {{"duration", "The mean duration of such a fault"},
           &PassingFault::duration,
           codec::long_time}};
}

Section<Fleet> make_fleet_section() {
  Section<Fleet> section;
  section.add({"prices.electricity", "The price of electricity, as in 0.08 USD per kWh"},
              &Fleet::dollars_per_kwh, kElectricityPrice);
  section.add(
      {"prices.depreciation_years", "The years over which the hardware's price is written off"},
      &Fleet::depreciation_years, codec::kNumber<parse_years>);
  add_power_keys(section);
  section.add({"server_npus",
               "The number of NPUs in a server, which fail together and are replaced together"},
              &Fleet::server_npus, codec::kCountOrAuto<kMaxNpus>);
  section.add({"rack_npus", "The number of NPUs in a rack, for spares that are kept by the rack"},
              &Fleet::rack_npus, codec::kCountOrAuto<kMaxNpus>);
  add_failure_keys(section);
  section.nest("faults.straggler.",
               passing_fault_section("How many times a year an NPU becomes a straggler"),
               &Fleet::straggler);
  section.nest("faults.flap.",
               passing_fault_section("How many times a year a transceiver's link flaps"),
               &Fleet::flap);
  return section;
}

}  // namespace

const Section<Fleet>& fleet_section() {
  static const Section<Fleet> section = make_fleet_section();
  return section;
}

}  // namespace astra::simulation
