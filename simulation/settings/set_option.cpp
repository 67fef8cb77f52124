#include "simulation/settings/set_option.hpp"

#include <fmt/core.h>

#include "astra_core/keys/codec.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/resolve.hpp"

namespace astra::simulation {

Value parse_set_option(std::string_view text) {
  const auto equals = text.find('=');
  if (equals == std::string::npos) {
    throw UsageError{fmt::format("--set \"{}\" is not KEY=VALUE", text),
                     "write it as --set cluster.network.rail.bandwidth=800Gb/s"};
  }
  const std::string_view given = trim_space(text.substr(equals + 1));
  Value value = scalar(given);
  value.file = std::make_shared<const std::string>("--set");
  if (given.starts_with('[') || given.starts_with('{')) value = parse_yaml(given, "--set");
  value.key = trim_space(text.substr(0, equals));
  return {.kind = Value::Kind::map, .children = {value}};
}

}  // namespace astra::simulation
