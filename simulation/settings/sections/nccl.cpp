// The keys of the NCCL model.

#include "simulation/settings/sections/nccl.hpp"

#include <fmt/core.h>

#include "collectives/nccl/constants.hpp"
#include "collectives/transport.hpp"

namespace astra {
namespace {

/// A row for the optional part of the tuning that `part` finds. "auto" clears it.
void add_nccl_row(Section<CollectivePolicy>& section, std::string_view name, std::string_view help,
                  auto part, auto parse, auto print) {
  section.add(
      {fmt::format("collectives.nccl.{}", name), help},
      [=](CollectivePolicy& policy, const Value& value, Reading&) {
        nccl::Tuning tuning = policy.nccl ? *policy.nccl : nccl::Tuning{};
        std::invoke(part, tuning) =
            is_word(value, "auto") ? std::nullopt : std::optional{parse(value)};
        policy.nccl = std::make_shared<const nccl::Tuning>(tuning);
      },
      [=](const CollectivePolicy& policy) {
        const auto given = policy.nccl ? std::invoke(part, *policy.nccl) : std::nullopt;
        return given ? print(*given) : Value{};
      });
}

template <const auto& Table>
void add_nccl_choice(Section<CollectivePolicy>& section, std::string_view name,
                     std::string_view help, auto member) {
  add_nccl_row(section, name, help, member, codec::kChoice<Table>.parse,
               codec::kChoice<Table>.print);
}

Value print_nccl_constant(nccl::Constant::Unit unit, double value) {
  if (unit == nccl::Constant::Unit::time) return codec::time.print(from_seconds(value));
  if (unit == nccl::Constant::Unit::rate) return codec::bandwidth.print(rate_of(value));
  return codec::factor.print(value);
}

}  // namespace

void add_nccl_keys(Section<CollectivePolicy>& section) {
  add_nccl_choice<nccl::kGenerations>(
      section, "generation",
      "Whose constants NCCL has: volta, ampere, hopper or blackwell; by default the NPU's",
      &nccl::Tuning::generation);
  add_nccl_choice<nccl::kMethods>(section, "algorithm",
                                  "As NCCL_ALGO: ring, tree, nvls or pat; by default NCCL's choice",
                                  &nccl::Tuning::method);
  add_nccl_choice<nccl::kProtocols>(section, "protocol",
                                    "As NCCL_PROTO: ll, ll128 or simple; by default NCCL's choice",
                                    &nccl::Tuning::protocol);
  for (std::size_t index = 0; index < nccl::kConstants.size(); ++index) {
    const nccl::Constant* constant = &nccl::kConstants[index];
    add_nccl_row(
        section, constant->name, constant->help,
        [index](auto& tuning) -> auto& { return tuning.values[index]; },
        [constant](const Value& value) { return nccl::parse_constant(*constant, value.field()); },
        [constant](double value) { return print_nccl_constant(constant->unit, value); });
  }
}

}  // namespace astra
