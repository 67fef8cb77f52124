// The keys of prices, for a cluster and for one dimension.

#include <cctype>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "simulation/settings/sections/operations.hpp"

namespace astra::simulation {

using topologies::PartPrices;
using topologies::Price;
using topologies::Prices;

namespace {

constexpr double kMostDollars = 1e12;
constexpr std::string_view kPriceHint =
    R"(write "1300 USD" for each part, or "1300 USD per 400 Gb/s" or "26 USD per GB/s")";

/// Parses "1300 USD" or "$1300", and then perhaps "per" and a bandwidth whose number may be
/// omitted.
std::optional<Price> parse_price(const Value& value) {
  if (is_word(value, "none")) return std::nullopt;
  const Field field = value.field();
  const auto [dollars, per] = split_at_per(field, kPriceHint);
  std::string_view amount = dollars.text;
  if (amount.starts_with('$')) {
    amount.remove_prefix(1);
  } else if (fold_case(amount).ends_with("usd")) {
    amount = trim_space(amount.substr(0, amount.size() - 3));
  } else {
    field.refuse("is not a price in dollars", kPriceHint);
  }
  const Price price{.dollars = parse_number({amount, field.name, field.where}), .per = per};
  if (price.dollars > kMostDollars) field.refuse("is out of range", kPriceHint);
  return price;
}

Value print_price(const std::optional<Price>& price) {
  if (!price) return {};
  const std::string amount = fmt::format("{} USD", price->dollars);
  if (price->per == Bandwidth{}) return scalar(amount);
  return scalar(fmt::format("{} per {}", amount, codec::bandwidth.print(price->per).text));
}

std::optional<Price> parse_npu_price(const Value& value) {
  const std::optional<Price> price = parse_price(value);
  if (price && price->per != Bandwidth{}) {
    value.field().refuse("is by bandwidth", "give the price of one NPU, such as \"30000 USD\"");
  }
  return price;
}

Section<PartPrices> make_part_prices_section() {
  /// By `NetworkPart`.
  constexpr std::array kHelp{
      "The price of a switch, as in 40000 USD, or of its ports in use, as in 700 USD per 400 Gb/s",
      "The price of each NIC port that an NPU has in the network, or a price by bandwidth",
      "The price of a transceiver, of which an optical cable has two, or a price by bandwidth",
      "The price of a cable, which carries both directions, or a price by bandwidth"};
  Section<PartPrices> section;
  for (const auto& [name, part] : topologies::kNetworkParts) {
    const std::size_t index = index_of(part);
    section.add(
        {std::string{name}, kHelp[index]},
        [index](PartPrices& prices, const Value& value, Reading&) {
          prices[index] = parse_price(value);
        },
        [index](const PartPrices& prices) { return print_price(prices[index]); });
  }
  return section;
}

Section<Prices> make_prices_section() {
  Section<Prices> section;
  section.add({"npu", "The price of an NPU with its share of the node, as in 30000 USD"},
              &Prices::npu, Codec<std::optional<Price>>{parse_npu_price, print_price});
  section.nest("", part_prices_section(), &Prices::parts);
  return section;
}

}  // namespace

AmountPer split_at_per(const Field& field, std::string_view hint) {
  constexpr std::string_view kPer = "per";
  const std::size_t per = fold_case(field.text).find(kPer);
  const Field amount{trim_space(field.text.substr(0, per)), field.name, field.where};
  if (per == std::string_view::npos) return {amount};

  std::string rate{trim_space(field.text.substr(per + kPer.size()))};
  if (rate.empty() || !fold_case(rate).ends_with('s')) {
    field.refuse("has no bandwidth after \"per\"", hint);
  }
  if (std::isalpha(static_cast<unsigned char>(rate.front())) != 0) rate.insert(0, "1 ");
  return {amount, parse_bandwidth({rate, field.name, field.where})};
}

const Section<PartPrices>& part_prices_section() {
  static const Section<PartPrices> section = make_part_prices_section();
  return section;
}

const Section<Prices>& prices_section() {
  static const Section<Prices> section = make_prices_section();
  return section;
}

}  // namespace astra::simulation
