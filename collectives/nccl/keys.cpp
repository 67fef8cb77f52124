#include "collectives/nccl/keys.hpp"

#include <functional>

#include "collectives/transport.hpp"

namespace astra::collectives::nccl {
namespace {

double parse_link_share(const Field& field) {
  const double share = parse_share(field);
  if (share < 0.001 || share > 1) {
    field.refuse("is not a share that a link can reach", "give one from 0.1% to 100%");
  }
  return share;
}

/// How a constant of this unit is read and printed. Any constant but a time is above zero.
Codec<double> codec_of_constant(Constant::Unit unit) {
  switch (unit) {
    case Constant::Unit::time:
      return {[](const Value& value) { return to_seconds(codec::time.parse(value)); },
              [](const double& seconds) { return codec::time.print(from_seconds(seconds)); },
              ValueType::quantity};
    case Constant::Unit::rate:
      return {[](const Value& value) {
                return static_cast<double>(codec::bandwidth.parse(value).bytes_per_second);
              },
              [](const double& rate) { return codec::bandwidth.print(rate_of(rate)); },
              ValueType::quantity};
    case Constant::Unit::share:
      return codec::kNumber<parse_link_share>;
    case Constant::Unit::factor:
      break;
  }
  return codec::factor;
}

/// A key for the optional member that `part` finds in a tuning.
template <typename V>
Key<Tuning> tuning_key(std::string_view name, std::string_view help, auto part, Codec<V> codec) {
  return {{.name = std::string{name}, .help = help, .type = codec.type},
          [=](Tuning& tuning, const Value& value, Reading&) {
            std::invoke(part, tuning) =
                is_word(value, "auto") ? std::nullopt : std::optional{codec.parse(value)};
          },
          [=](const Tuning& tuning) {
            const std::optional<V>& given = std::invoke(part, tuning);
            return given ? codec.print(*given) : Value{};
          }};
}

Section<Tuning> make_tuning_keys() {
  Section<Tuning> keys{
      tuning_key("generation",
                 "Whose constants NCCL has: volta, ampere, hopper or blackwell; by default the "
                 "NPU's",
                 &Tuning::generation, codec::kChoice<kGenerations>),
      tuning_key("algorithm", "As NCCL_ALGO: ring, tree, nvls or pat; by default NCCL's choice",
                 &Tuning::method, codec::kChoice<kMethods>),
      tuning_key("protocol", "As NCCL_PROTO: ll, ll128 or simple; by default NCCL's choice",
                 &Tuning::protocol, codec::kChoice<kProtocols>),
  };
  for (std::size_t index = 0; index < kConstants.size(); ++index) {
    const Constant& constant = kConstants[index];
    keys.add(tuning_key(
        constant.name, constant.help,
        [index](auto& tuning) -> auto& { return tuning.values[index]; },
        codec_of_constant(constant.unit)));
  }
  return keys;
}

}  // namespace

const Section<Tuning>& tuning_keys() {
  static const Section<Tuning> keys = make_tuning_keys();
  return keys;
}

}  // namespace astra::collectives::nccl
