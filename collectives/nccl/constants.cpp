#include "collectives/nccl/constants.hpp"

#include <algorithm>
#include <map>
#include <span>

#include <fmt/core.h>

#include "astra_core/ids.hpp"
#include "astra_core/io/csv.hpp"
#include "astra_core/preset.hpp"
#include "astra_core/text.hpp"
#include "collectives/nccl/keys.hpp"

namespace astra::collectives {

std::span<const Preset> nccl_tables();

namespace nccl {
namespace {

using TuningByOwner = std::map<std::string, Tuning, std::less<>>;

TuningByOwner read_fitted() {
  constexpr std::array<std::string_view, 3> kColumns{"owner", "constant", "value"};
  const CsvTable table{nccl_tables().front().text, "fitted.csv", kColumns};
  TuningByOwner fitted;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const CsvRow cells{table, row};
    set_key(fitted[std::string{cells["owner"].text}], tuning_keys(), cells["constant"].text,
            cells["value"]);
  }
  return fitted;
}

void overlay(Constants& constants, const Tuning& tuning) {
  for (std::size_t index = 0; index < kConstants.size(); ++index) {
    if (const auto value = tuning.values[index]) constants.*kConstants[index].member = *value;
  }
}

Constants shipped_constants(Generation generation) {
  // Nothing was measured on Blackwell. NCCL's table gives it Hopper's delays and twice its rates.
  if (generation == Generation::blackwell) {
    Constants constants = shipped_constants(Generation::hopper);
    constants.ll_rate *= 2;
    constants.copy_rate *= 2;
    constants.p2p_channel_rate *= 2;
    constants.nvls_efficiency *= kBlackwellNvlsFactor;
    return constants;
  }
  Constants constants = prior_constants(generation);
  overlay(constants, fitted_for(kSharedOwner));
  overlay(constants, fitted_for(name_of(generation, kGenerations)));
  return constants;
}

}  // namespace

std::optional<Generation> generation_named(std::string_view npu) {
  using enum Generation;
  constexpr auto kModels = std::to_array<Named<Generation>>({
      {"v100", volta},
      {"a100", ampere},
      {"a800", ampere},
      {"h100", hopper},
      {"h200", hopper},
      {"h800", hopper},
      {"b100", blackwell},
      {"b200", blackwell},
      {"b300", blackwell},
  });
  const std::string name = fold_case(npu);
  for (const auto& [model, generation] : kModels) {
    if (name.find(model) != std::string::npos) return generation;
  }
  return std::nullopt;
}

Constants prior_constants(Generation generation) {
  constexpr std::array kLlRates{39e9, 87.7e9, 141e9, 282e9};
  Constants constants{};
  for (const Constant& constant : kConstants) constants.*constant.member = constant.prior;
  constants.ll_rate = kLlRates[index_of(generation)];
  return constants;
}

Tuning fitted_for(std::string_view owner) {
  static const TuningByOwner fitted = read_fitted();
  const auto found = fitted.find(owner);
  return found == fitted.end() ? Tuning{} : found->second;
}

Constants constants_for(Generation generation, const Tuning& tuning) {
  Constants constants = shipped_constants(generation);
  overlay(constants, tuning);
  return constants;
}

std::string format_constant(const Constant& constant, double value) {
  using enum Constant::Unit;
  // Through a double again, so that a large value is written without an exponent.
  const auto digits = [](double number) { return std::stod(fmt::format("{:.4g}", number)); };
  if (constant.unit == time) return fmt::format("{} us", digits(value * 1e6));
  if (constant.unit == rate) return fmt::format("{} GB/s", digits(value / 1e9));
  return fmt::format("{}", digits(value));
}

}  // namespace nccl
}  // namespace astra::collectives
