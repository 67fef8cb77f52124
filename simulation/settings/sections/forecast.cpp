// The keys of a forecast: how long the run is, how it checkpoints, and how it recovers.

#include <limits>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "simulation/forecast/options.hpp"
#include "simulation/settings/sections/operations.hpp"

namespace astra::simulation {
namespace {

double parse_days(const Field& field) {
  const double days = parse_number(field);
  if (days < 1e-4 || days > 36'500)
    field.refuse("is out of range", "give from 0.0001 to 36500 days");
  return days;
}

double parse_steps(const Field& field) {
  return static_cast<double>(parse_integer(field, 1, std::int64_t{1} << 50U));
}

Bytes parse_checkpoint_size(const Value& value) {
  const Bytes size = parse_size(value.field());
  if (size == Bytes{}) value.field().refuse("is not above zero", "give a size such as 200GB");
  return size;
}

/// "auto" stands for none given.
constexpr Codec<std::optional<std::uint32_t>> kSpares{
    [](const Value& value) -> std::optional<std::uint32_t> {
      if (is_word(value, "auto")) return std::nullopt;
      return is_word(value, "enough") ? kEnoughSpares : codec::kCount<kMaxNpus, 0>.parse(value);
    },
    [](const std::optional<std::uint32_t>& npus) {
      if (!npus) return scalar("auto");
      return scalar(*npus == kEnoughSpares ? "enough" : std::to_string(*npus));
    },
    ValueType::integer};

/// Reads a time, or a count such as "1000 steps".
CheckpointInterval parse_checkpoint_interval(const Field& field) {
  const std::string text = fold_case(trim_space(field.text));
  if (!text.empty() && text.find_first_not_of("0123456789") == std::string::npos && text != "0") {
    field.refuse("has no unit", fmt::format("write {0}steps, or a time such as {0}s", text));
  }
  if (!text.ends_with("step") && !text.ends_with("steps")) return {.time = parse_time(field)};
  Field count = field;
  count.text = std::string_view{text}.substr(0, text.rfind("step"));
  return {.steps = parse_integer(count, 1, std::numeric_limits<std::int64_t>::max())};
}

/// "best" stands for none given.
constexpr Codec<std::optional<CheckpointInterval>> kInterval{
    [](const Value& value) {
      return is_word(value, "best") ? std::nullopt
                                    : std::optional{parse_checkpoint_interval(value.field())};
    },
    [](const std::optional<CheckpointInterval>& interval) {
      if (!interval) return scalar("best");
      return interval->steps > 0 ? scalar(fmt::format("{} steps", interval->steps))
                                 : codec::long_time.print(interval->time);
    }};

Section<ForecastOptions> make_forecast_section() {
  using Options = ForecastOptions;
  const auto flag = [](std::string_view name, std::string_view argument) {
    return Flag{name, argument, Topic::forecast};
  };
  return {
      {{"days",
        "Forecasts a run of this many days, in place of one of --tokens. With --steps, the run "
        "ends at whichever comes first",
        flag("days", "N")},
       &Options::days,
       codec::kNumber<parse_days>},
      {{"steps", "Forecasts a run of this many steps, in place of one of --tokens",
        flag("steps", "N")},
       &Options::steps,
       codec::kNumber<parse_steps>},
      {{"runs", "How many times the run is played, each time with other faults", flag("runs", "N")},
       &Options::runs,
       codec::kCount<1'000'000>},
      {{"checkpoint",
        "Where checkpoints go: to shared storage, blocking or in the background; local, to each "
        "node's disks; or neighbour, to the next node's memory. A launch file that saves "
        "checkpoints sets it",
        flag("checkpoint", "METHOD")},
       &Options::checkpoint,
       codec::kChoice<kCheckpointMethods>},
      {{"checkpoint_interval",
        "The training between two checkpoints, such as 30min or 1000steps; best is the interval "
        "that gives most goodput. A launch file that saves checkpoints sets it",
        flag("checkpoint-interval", "TIME")},
       &Options::checkpoint_interval,
       kInterval},
      {{"checkpoint_size", "The size of a whole checkpoint; by default it follows from the model",
        flag("checkpoint-size", "SIZE")},
       &Options::checkpoint_size,
       Codec<Bytes>{parse_checkpoint_size, codec::size.print}},
      {{"checkpoint_overhead",
        "The time for which each checkpoint stops training, beyond its transfers"},
       &Options::checkpoint_overhead,
       codec::long_time},
      {{"durable_interval",
        "Under local and neighbour checkpoints, the time between copies to shared storage"},
       &Options::durable_interval,
       kInterval},
      {{"data_per_step",
        "The training data that each step reads from shared storage, over all ranks",
        flag("data-per-step", "SIZE")},
       &Options::data_per_step,
       codec::size_or_none},
      {{"policy",
        "What the job does when a server fails: wait for its repair; swap in a spare; or shrink to "
        "fewer replicas once the spares are gone",
        flag("policy", "NAME")},
       &Options::policy,
       codec::kChoice<kRecoveryPolicies>},
      {{"spares",
        "The number of spare NPUs, or enough; auto is enough under swap, and none under shrink",
        flag("spares", "N")},
       &Options::spares,
       kSpares},
      {{"spare_unit", "What a spare replaces: the failed server, or its whole rack",
        flag("spare-unit", "NAME")},
       &Options::spare_unit,
       codec::kChoice<kSpareUnits>},
      {{"repair_time", "The time for which a failed server is away", flag("repair-time", "TIME")},
       &Options::repair_time,
       codec::long_time},
      {{"detection_time", "The time from a failure until it is detected and diagnosed",
        flag("detection-time", "TIME")},
       &Options::detection_time,
       codec::long_time},
      {{"swap_time", "The time to check a spare and bring it in"},
       &Options::swap_time,
       codec::long_time},
      {{"launch_time",
        "The time to start the processes and their communicators, before the checkpoint is read",
        flag("launch-time", "TIME")},
       &Options::launch_time,
       codec::long_time},
      {{"least_replicas",
        "Under shrink, the least share of its replicas with which the job goes on training"},
       &Options::least_replicas,
       codec::share},
  };
}

}  // namespace

const Section<ForecastOptions>& forecast_section() {
  static const Section<ForecastOptions> section = make_forecast_section();
  return section;
}

}  // namespace astra::simulation
