#include "tools/forecast/report.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "astra_core/text.hpp"
#include "tools/output/energy.hpp"
#include "tools/output/hardware.hpp"
#include "tools/output/model.hpp"
#include "tools/output/network.hpp"
#include "tools/output/simulation.hpp"

namespace astra::tools {
namespace {

using simulation::forecast::Forecast;
using simulation::forecast::kDay;
using simulation::forecast::kNever;
using simulation::forecast::Percentiles;
using simulation::forecast::RunModel;
using simulation::forecast::RunOutcome;

constexpr FactUnit kTokens{"tokens", format_tokens};
constexpr FactUnit kMeanCount{"", format_figure};
/// Losses are often well under one percent.
constexpr FactUnit kFineShare{"share",
                              [](double share) { return fmt::format("{:.2f}%", 100 * share); }};
constexpr FactUnit kFineGain{"share",
                             [](double share) { return fmt::format("{:+.2f}%", 100 * share); }};

/// A long time as a fact; null if it is never reached.
Datum long_seconds(double seconds) {
  return seconds == simulation::forecast::kNever ? Datum{nullptr}
                                                 : Datum{1e9 * seconds, unit::long_time};
}

/// People read less than two days in hours or minutes.
Datum some_days(double days) {
  return Datum{days, unit::days}.shown_as(
      long_seconds(days * simulation::forecast::kDay).for_people());
}

Facts percentile_facts(const simulation::forecast::Percentiles& spread, const FactUnit& unit,
                       double scale = 1) {
  return {{"mean", "mean", scale * spread.mean, unit},
          {"p5", "5th percentile", scale * spread.p5, unit},
          {"p50", "median", scale * spread.p50, unit},
          {"p95", "95th percentile", scale * spread.p95, unit}};
}

void add_outcome(Report& report, const simulation::forecast::Forecast& answer) {
  const simulation::forecast::RunModel& model = answer.model;
  const double tokens = tokens_of_a_step(answer);
  report.add({
      // A sweep ranks by this, so it is omitted where every point would have the same.
      {"time_ns", "mean length of the run",
       only_if(model.seconds == simulation::forecast::kNever,
               long_seconds(answer.days.mean * simulation::forecast::kDay))},
      {"days", "length of the run", percentile_facts(answer.days, unit::days)},
      {"goodput", "goodput", percentile_facts(answer.goodput, unit::share)},
      {"interruptions", "interruptions", percentile_facts(answer.interruptions, kMeanCount)},
      {"tokens", "tokens trained on",
       only_if(tokens > 0, percentile_facts(answer.steps, kTokens, tokens))},
      {"steps", "steps kept", percentile_facts(answer.steps, kMeanCount)},
      {"npus_in_repair", "most NPUs in repair at once",
       percentile_facts(answer.npus_in_repair, kMeanCount)},
      {"runs", "runs played", answer.runs.size(), Fact::Role::detail},
      {"step_time_ns", "step time", answer.step.jobs.front().time()},
      {"between_failures_ns", "mean time between failures",
       long_seconds(model.failure_rate() > 0 ? 1 / model.failure_rate()
                                             : simulation::forecast::kNever)},
  });

  const std::string_view work = tokens > 0 ? "tokens" : "steps";
  Rows rows;
  for (const auto& [key, label] : {std::pair<std::string_view, std::string_view>{"days", "Length"},
                                   {"goodput", "Goodput"},
                                   {work, tokens > 0 ? "Tokens" : "Steps"},
                                   {"interruptions", "Interruptions"},
                                   {"npus_in_repair", "Most NPUs in repair"}}) {
    if (key == (model.seconds == simulation::forecast::kNever ? work : "days") &&
        (model.seconds == simulation::forecast::kNever ||
         model.work == simulation::forecast::kNever)) {
      continue;  // The user gave this figure.
    }
    Facts& row = rows.emplace_back(Facts{{"figure", label}});
    for (const Fact& fact : report.at(key).value.members()) {
      row.emplace_back(fact.key, fact.value.for_people(), unit::number);
    }
  }
  const std::string amount = report.at(fmt::format("{}.mean", work)).value.for_people();
  const std::string words =
      model.seconds == simulation::forecast::kNever
          ? report.fill("{} {} take {days.mean}, at a goodput of {goodput.mean}", amount, work)
          : report.fill("{days.mean} give {} {}, at a goodput of {goodput.mean}", amount, work);
  report.gap();
  report.line("Forecast", "{}", words).only_in_terminal();
  report.line("Step time", "{step_time_ns}");
  report.show(rows, {.title = "Over " + counted(std::ssize(answer.runs), "run")});
  report.verdict = html("<b>{}.</b>", words);
  const auto tile = [&](std::string_view key, std::string_view label) {
    const auto part = [&](std::string_view name) {
      return report.at(fmt::format("{}.{}", key, name)).value;
    };
    const std::string low = part("p5").for_people();
    const std::string high = part("p95").for_people();
    report.tiles.push_back({{label, part("mean")}, fmt::format("{} to {} (p5 to p95)", low, high)});
  };
  model.seconds == simulation::forecast::kNever ? tile("days", "to finish") : tile(work, work);
  tile("goodput", "goodput");
  tile("interruptions", "interruptions");
}

void add_losses(Report& report, const simulation::forecast::Forecast& answer) {
  const auto cost = [&](double share) {
    return Facts{{"share", "share", share, kFineShare},
                 {"days", "time", some_days(share * answer.days.mean)}};
  };
  Facts shares;
  Rows causes;
  for (const auto& [name, loss] : simulation::forecast::kLosses) {
    const double share = std::max(answer.lost[index_of(loss)], 0.0);
    shares.emplace_back(name, fold_case(loss_label(loss)), share, kFineShare);
    if (share >= kLeastShownLoss)
      causes.push_back(Facts{{"cause", "cause", loss_label(loss)}} + cost(share));
  }
  /// In the order of `FailureKind`.
  constexpr std::array kLabels{"NPUs",         "NPUs' memory", "Servers", "NICs",
                               "Transceivers", "Switches",     "Software"};
  Rows parts;
  for (const auto& [name, kind] : simulation::kFailureKinds) {
    const std::size_t index = index_of(kind);
    if (answer.model.failures_per_second[index] == 0) continue;
    parts.push_back(Facts{{"part", "part", Datum(name).shown_as(kLabels[index])},
                          {"count", "parts", answer.parts[index], kMeanCount},
                          {"interruptions", "interruptions", answer.failures[index], kMeanCount}} +
                    cost(answer.lost_to[index]));
  }
  const auto by_share = [](const Facts& row) { return find_fact(row, "share")->value.number(); };
  std::ranges::stable_sort(causes, std::greater{}, by_share);
  std::ranges::stable_sort(parts, std::greater{}, by_share);
  report.add({{"lost", "share of the time lost to", shares},
              {"failures", "failures by part", parts, Fact::Role::detail}});
  report.show(causes, {.title = "Where the time is lost"}).only_in_terminal();
  if (parts.size() > 1) report.show("failures", {.title = "What stops the job"});
}

void add_checkpoints(Report& report, const simulation::forecast::Forecast& answer,
                     const simulation::ForecastOptions& options) {
  const simulation::forecast::RunModel& model = answer.model;
  const bool has_size = answer.checkpoint_bytes != Bytes{};
  const double durable = model.durable.interval;
  report.add({
      {"checkpoint_bytes", "size of a checkpoint",
       or_null(only_if(has_size, answer.checkpoint_bytes))},
      {"checkpoint", "checkpoints",
       Facts{{"method", "method", name_of(answer.method, simulation::kCheckpointMethods)},
             {"interval_ns", "training between two", long_seconds(model.interval)},
             {"stall_ns", "training lost to each", long_seconds(model.checkpoint.stall)},
             {"lag_ns", "further time until it is safe", long_seconds(model.checkpoint.lag)},
             {"read_ns", "time to read one", long_seconds(model.checkpoint.read)},
             {"durable_interval_ns", "training between two in shared storage",
              only_if(durable > 0, long_seconds(durable))}}},
  });
  if (model.interval == simulation::forecast::kNever) {
    report.line("Checkpoints", "none, since nothing fails");
    return;
  }
  const std::int64_t steps =
      std::llround(std::min(model.interval / (model.step * model.loading_slowness), 1e18));
  /// In the order of `CheckpointMethod`.
  constexpr std::array kWays{"blocking", "in the background", "to each server's disks",
                             "to a neighbour's memory"};
  report.line(
      "Checkpoints",
      "{}{}, every {checkpoint.interval_ns} ({}{}); each costs {checkpoint.stall_ns}{}{}",
      has_size ? report.fill("{checkpoint_bytes}, ") : "", kWays[index_of(answer.method)],
      counted(steps, "step"), options.checkpoint_interval ? "" : ", which is best",
      model.checkpoint.lag > 0 ? report.fill(" and is safe {checkpoint.lag_ns} later") : "",
      durable > 0
          ? report.fill("; one goes to shared storage every {checkpoint.durable_interval_ns}")
          : "");
}

void add_recovery(Report& report, const simulation::forecast::Forecast& answer,
                  const simulation::ForecastOptions& options) {
  const simulation::forecast::RunModel& model = answer.model;
  const simulation::forecast::RepairModel& repair = model.repair;
  const std::string_view unit_name = answer.replaces_racks ? "rack" : "server";
  const bool has_enough = repair.spares == kNone;
  report.add({
      {"spare_npus", has_enough ? "spare NPUs needed" : "spare NPUs", answer.spare_npus},
      {"recovery", "recovery",
       Facts{{"policy", "policy", name_of(options.policy, simulation::kRecoveryPolicies)},
             {"spare_unit", "what is replaced", unit_name},
             {"unit_npus", "its NPUs", repair.unit_npus},
             {"restart_ns", "time of a restart on a spare",
              long_seconds(model.detection + model.swap + model.launch + model.checkpoint.read)},
             {"repair_ns", "time of a repair", long_seconds(repair.time)}},
       Fact::Role::detail},
  });
  if (model.failure_rate() == 0) return;

  std::vector<std::string> steps;
  for (const auto& [what, seconds] : {std::pair{"detect", model.detection},
                                      {"swap", model.swap},
                                      {"launch", model.launch},
                                      {"read", model.checkpoint.read}}) {
    if (seconds > 0)
      steps.push_back(fmt::format("{} to {}", long_seconds(seconds).for_people(), what));
  }
  report.line("Failures",
              "one every {between_failures_ns}; a restart takes {recovery.restart_ns}{}",
              steps.size() > 1 ? fmt::format(": {}", fmt::join(steps, ", ")) : "");
  const std::string_view without =
      model.shrink.most_dropped > 0 ? "goes on with fewer replicas" : "waits";
  const std::string units = counted(answer.spare_npus / repair.unit_npus, unit_name);
  if (has_enough && answer.spare_npus == 0) {
    report.line("Spares", "none is needed in 19 runs of 20");
  } else if (has_enough) {
    report.line("Spares",
                "{spare_npus} NPUs ({}) are enough in 19 runs of 20, if a repair takes "
                "{recovery.repair_ns}",
                units);
    report.tile("spare_npus", "{}", units);
  } else if (answer.spare_npus > 0) {
    report.line("Spares",
                "{spare_npus} NPUs ({}); a repair takes {recovery.repair_ns}, and without a spare "
                "the job {}",
                units, without);
  } else {
    report.line("Spares", "none; a repair takes {recovery.repair_ns}, and meanwhile the job {}",
                without);
  }
  if (repair.idle_servers > 0) {
    report.line("", "each rack first uses its {}", counted(repair.idle_servers, "idle server"));
  }
}

void add_slow_faults(Report& report, const simulation::forecast::SlowModel& slow) {
  const auto change = [&](simulation::forecast::SlowKind kind) {
    const std::size_t index = index_of(kind);
    return only_if(slow.duration[index] > 0, Datum{slow.slowness[1U << index] - 1, unit::change});
  };
  using enum simulation::forecast::SlowKind;
  const Facts changes{{"straggler", "a straggler", change(straggler)},
                      {"npu_link", "an NPU's link that flaps", change(npu_link)},
                      {"switch_link", "such a link between switches", change(switch_link)}};
  report.add({{"step_slowdown", "a step's longer time with", changes, Fact::Role::detail}});
  std::vector<std::string> parts;
  for (const Fact& fact : changes) {
    if (fact.is_data())
      parts.push_back(fmt::format("{} with {}", fact.value.for_people(), fact.label));
  }
  report.line("Slow steps", "{}", fmt::join(parts, ", "));
}

void add_remedies(Report& report, const simulation::forecast::Forecast& answer) {
  const auto row = [](const simulation::forecast::Remedy& remedy) {
    return Facts{{"change", "change", remedy.change},
                 {"goodput_gain", "goodput", remedy.goodput_gain, kFineGain},
                 {"days_saved", "saves", some_days(remedy.days_saved)},
                 {"settings", "settings", remedy.settings},
                 {"with --set", fmt::format("{}", fmt::join(remedy.settings, " "))}};
  };
  report.add(
      {{"remedies", "what would win back most", each(answer.remedies, row), Fact::Role::detail}});
  report.show("remedies", {.title = "What would win back most",
                           .columns = {"change", "goodput_gain", "days_saved", "with --set"}});
}

Fact by_run_fact(const std::shared_ptr<const simulation::forecast::Forecast>& answer) {
  const auto list = [&](double (*figure)(const simulation::forecast::RunOutcome&)) {
    return RankArray{answer->runs.size(),
                     [answer, figure](std::size_t run) { return figure(answer->runs[run]); }};
  };
  return {
      "by_run", "by run",
      Facts{
          {"days", "length", list([](const simulation::forecast::RunOutcome& run) {
             return run.seconds / simulation::forecast::kDay;
           })},
          {"goodput", "goodput",
           list([](const simulation::forecast::RunOutcome& run) { return run.goodput(); })},
          {"interruptions", "interruptions",
           list([](const simulation::forecast::RunOutcome& run) { return run.interruptions(); })}},
      Fact::Role::detail};
}

}  // namespace

std::string_view loss_label(simulation::forecast::Loss loss) {
  constexpr std::array kLabels{
      "Checkpoints", "Work that is done again", "Detecting failures", "Waiting for a repair",
      "Restarts",    "Fewer replicas",          "Stragglers",         "Links that flap",
      "Loading data"};
  return kLabels[index_of(loss)];
}

double tokens_of_a_step(const simulation::forecast::Forecast& answer) {
  const auto& step = answer.step.jobs.front().model;
  if (!step) return 0;
  const workloads::Plan& plan = step->planned.resolved.plan;
  return 1.0 * plan.global_batch * plan.seq_len;
}

Report forecast_report(const simulation::Settings& settings,
                       const std::shared_ptr<const simulation::forecast::Forecast>& answer) {
  const simulation::JobResult& job = answer->step.jobs.front();
  Report report{.warnings = answer->warnings};
  add_cluster_title(report, job.model ? job.model->planned.model.name : job.name, settings.cluster,
                    size32(job.ranks));
  std::vector<std::string> assumptions;
  if (job.model) {
    add_plan(report, settings.jobs.front(), job.model->planned);
    assumptions = job.model->planned.resolved.assumptions;
    report.accuracy = fmt::format("Of the step: {}. ", report.accuracy);
  }
  report.accuracy +=
      "The percentiles cover the luck of the faults alone. Unless you give them, rates are those "
      "of published fleets, and times of recovery are assumed.";
  assumptions.insert(assumptions.end(), answer->assumptions.begin(), answer->assumptions.end());

  add_outcome(report, *answer);
  report.draw("Progress", drawing_of(draw_run_progress, answer));
  report.draw("Spread", drawing_of(draw_run_spread, answer));
  report.draw("Where the time is lost", drawing_of(draw_run_losses, answer));
  add_losses(report, *answer);
  add_remedies(report, *answer);
  add_checkpoints(report, *answer, simulation::forecast_options_of(settings));
  add_recovery(report, *answer, simulation::forecast_options_of(settings));
  add_slow_faults(report, answer->model.slow);
  if (answer->bill) {
    const double tokens = tokens_of_a_step(*answer) * answer->steps.mean;
    report.add(bill_facts(*answer->bill, answer->days.mean * simulation::forecast::kDay,
                          job.model ? std::optional{tokens} : std::nullopt));
    add_bill_lines(report);
    if (!answer->bill->dollars()) {
      report.line("Electricity",
                  "{electricity_dollars}; give cluster.prices.npu for the whole running cost");
    }
  }
  report.add({{"npus", "NPUs that have a rank", job.ranks.size()},
              hardware_fact(settings.cluster, answer->step.network_in_use),
              {"assumptions", "what was assumed", assumptions},
              by_run_fact(answer)});
  add_settings_fact(report, settings);
  report.line("Assumed", "{}", fmt::join(assumptions, " "));
  report.line("Accuracy", "{}", report.accuracy).only_in_terminal();
  report.next("--report run.html; \"astra help settings\" lists the rates under cluster.faults");
  return report;
}

}  // namespace astra::tools
