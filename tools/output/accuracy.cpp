#include "tools/output/accuracy.hpp"

#include <string>

namespace astra::tools {

using simulation::Accuracy;

namespace {

Facts accuracy_facts(const Accuracy& accuracy) {
  const Facts validated{{"validated", "like runs were measured", accuracy.runs > 0}};
  if (accuracy.runs == 0) return validated + Facts{{"reason", "why not", accuracy.outside_because}};
  return validated + Facts{{"kind", "kind of run", accuracy.kind},
                           {"calibrated", "calibrated on your own runs", accuracy.calibrated},
                           {"runs", "measured runs", accuracy.runs},
                           {"sources", "their sources", accuracy.sources},
                           {"mean_error", "mean error of the fit", accuracy.fit_error, unit::share},
                           {"left_out_error", "mean leave-one-source-out error",
                            accuracy.left_out_error, unit::share},
                           {"worst_left_out_error", "worst leave-one-source-out error",
                            accuracy.worst_left_out_error, unit::share}};
}

std::string evidence_text(const Report& report, const Accuracy& accuracy) {
  if (accuracy.runs == 0) return report.fill("outside what was validated: {accuracy.reason}");
  if (accuracy.calibrated) {
    return report.fill(
        "calibrated on {} of your own; on published series, that left {accuracy.left_out_error} of "
        "mean error in their other runs",
        counted(accuracy.runs, "run"));
  }
  return report.fill(
      "{accuracy.left_out_error} mean error on {} ({accuracy.kind}), leave-one-source-out",
      counted(accuracy.runs, "measured run"));
}

}  // namespace

void add_accuracy(Report& report, const Accuracy& accuracy, std::optional<Time> step) {
  Facts facts = accuracy_facts(accuracy);
  if (step) {
    const auto [low, high] = accuracy.range(*step);
    facts = facts + Facts{{"low_ns", "low end of the prediction interval", low},
                          {"high_ns", "high end of the prediction interval", high}};
  }
  report.add({{"accuracy", "accuracy", facts}});
  const std::string range =
      step ? report.fill(
                 "nine in ten real runs should take {accuracy.low_ns} to {accuracy.high_ns}; ")
           : "";
  report.accuracy = range + evidence_text(report, accuracy);
}

}  // namespace astra::tools
