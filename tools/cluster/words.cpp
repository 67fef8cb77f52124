#include "tools/cluster/words.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "astra_core/facts/unit.hpp"
#include "astra_core/text.hpp"
#include "tools/explain/parts.hpp"
#include "tools/output/parallel_axes.hpp"

namespace astra::tools::design {

using search::design::Answer;
using search::design::Candidate;
using search::design::Finalist;
using search::design::Measure;
using search::design::Objective;
using search::design::Outcome;
using simulation::JobResult;
using simulation::RankResult;

namespace {

/// "rail bandwidth" for cluster.network.rail.bandwidth.
std::string short_label(std::string_view name) {
  for (const std::string_view prefix : {"cluster.", "network."}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  std::string label{name};
  std::ranges::replace_if(label, [](char c) { return c == '.' || c == '='; }, ' ');
  return label;
}

/// "0.25%" where one digit would say nothing.
std::string fine_share(double share) {
  if (share < 1e-5) return "0%";
  return share < 0.01 ? fmt::format("{:.2g}%", 100 * share) : format_share(share);
}

double weighted_seconds(const Finalist& finalist, const Measure& measure, const auto& time_of) {
  double sum = 0;
  for (std::size_t at = 0; at < finalist.results.size(); ++at) {
    sum += measure.weights[at] * finalist.design->evaluations[at].scale *
           to_seconds(time_of(finalist.results[at].jobs.front()));
  }
  return sum;
}

/// The part of the step that grows most from the winner to the rival.
std::string what_takes_longer(const Finalist& rival, const Answer& answer) {
  const auto growth = [&](const auto& time_of) {
    return weighted_seconds(rival, answer.goal.measure, time_of) -
           weighted_seconds(answer.winner, answer.goal.measure, time_of);
  };
  const auto growth_of = [&](Time RankResult::* part) {
    return growth([part](const JobResult& job) { return job.breakdown().*part; });
  };
  const auto part =
      std::ranges::max(kRankParts, {}, [&](const auto& one) { return growth_of(one.time); }).time;
  const std::string more = format_seconds(growth_of(part));
  if (part == &RankResult::exposed_communication) {
    const auto axis = std::ranges::max(kParallelAxisNames, {}, [&](const auto& one) {
      return growth([&](const JobResult& job) { return job.busiest.exposed[index_of(one.value)]; });
    });
    return fmt::format("it waits {} longer for the network, mostly for {} traffic", more,
                       axis.name);
  }
  if (part == &RankResult::idle) {
    return fmt::format("it idles {} longer, in the pipeline's bubble or for other ranks", more);
  }
  if (part == &RankResult::host) return fmt::format("it waits {} longer for the host", more);
  const std::uint32_t ranks = rival.results.front().npus;
  const std::uint32_t winners = answer.winner.results.front().npus;
  const std::string& npu = rival.design->cluster().npu.name;
  if (ranks >= winners) {
    const bool has_other_npu = npu != answer.winner.design->cluster().npu.name;
    return fmt::format("it computes {} longer, {}", more,
                       has_other_npu ? "on " + npu : "with the plan that suits its network");
  }
  const std::uint32_t npus = rival.design->npus();
  return fmt::format("it computes {} longer, on {} fewer NPUs{}", more,
                     format_count(winners - ranks),
                     ranks < npus ? fmt::format(" (its best plan uses only {} of its {})",
                                                format_count(ranks), format_count(npus))
                                  : "");
}

}  // namespace

std::vector<std::pair<std::string, std::string>> choices_of(const Outcome& outcome,
                                                            const Candidate& design) {
  std::vector<std::pair<std::string, std::string>> choices;
  auto value = design.values.begin();
  for (const search::sweep::Axis& axis : outcome.space.axes) {
    for (const search::sweep::Variable& variable : axis.variables) {
      choices.emplace_back(short_label(variable.name), *value++);
    }
  }
  const std::vector<topologies::DimensionSpec>& dimensions = design.cluster().network.dimensions;
  for (std::size_t at = 0; at < dimensions.size(); ++at) {
    if (std::ranges::none_of(outcome.answer->goal.free, [&](const std::string& name) {
          return same_name(name, dimensions[at].name);
        })) {
      continue;
    }
    const double rate = design.bandwidths[at];
    // Links between nodes are sold by the bit.
    choices.emplace_back(short_label(dimensions[at].name) + " (free)",
                         rate == 0 ? "none"
                         : at == 0 ? unit::rate.format(rate)
                                   : format_figure(8 * rate) + " Gb/s");
  }
  return choices;
}

std::string name_design(const Outcome& outcome, const Candidate& design, const Candidate* beside) {
  const auto others = beside != nullptr ? choices_of(outcome, *beside)
                                        : std::vector<std::pair<std::string, std::string>>{};
  std::vector<std::string> parts;
  for (const auto& choice : choices_of(outcome, design)) {
    if (std::ranges::count(others, choice) == 0)
      parts.push_back(choice.first + ' ' + choice.second);
  }
  return parts.empty() ? "the cluster as given" : fmt::to_string(fmt::join(parts, ", "));
}

double weighted_nanoseconds(const Candidate& design, const Measure& measure,
                            Time search::design::Finding::* time) {
  double sum = 0;
  for (std::size_t at = 0; at < design.evaluations.size(); ++at) {
    sum += measure.weights[at] * to_nanoseconds(design.evaluations[at].finding.*time);
  }
  return sum;
}

RankResult weighted_breakdown(const Finalist& finalist, const Measure& measure) {
  // A weighted sum may be beyond a `Time`, and a mean is not.
  double weights = 0;
  for (const double weight : measure.weights) weights += weight;
  RankResult mean;
  for (const auto& part : kRankParts) {
    const auto time_of = [&](const JobResult& job) { return job.breakdown().*part.time; };
    mean.*part.time = from_seconds(weighted_seconds(finalist, measure, time_of) / weights);
  }
  return mean;
}

std::pair<double, double> range_of_winner(const Answer& answer) {
  const auto sum_of = [&](const auto& time_of) {
    return weighted_seconds(answer.winner, answer.goal.measure, time_of);
  };
  const auto range = [](const JobResult& job) {
    return job.model->planned.accuracy.range(job.time());
  };
  const double step = sum_of([](const JobResult& job) { return job.time(); });
  return {(sum_of([&](const JobResult& job) { return range(job).low; }) / step) - 1,
          (sum_of([&](const JobResult& job) { return range(job).high; }) / step) - 1};
}

double deficit_of(const Candidate& rival, const Answer& answer) {
  // A winner may have given up a sliver of time for a cheaper bandwidth.
  return std::max((rival.score(answer.goal.measure) / answer.score()) - 1, 0.0);
}

std::string why_it_loses(const Finalist& rival, const Answer& answer) {
  const Measure& measure = answer.goal.measure;
  const Candidate& own = *rival.design;
  const Candidate& winner = *answer.winner.design;
  const Measure steps{Objective::step_time, measure.weights};
  const double slower = (own.score(steps) / winner.score(steps)) - 1;
  if (deficit_of(own, answer) == 0) {
    if (own.bill.dollars > winner.bill.dollars) {
      return fmt::format("it ties, and costs {} more",
                         format_dollars(own.bill.dollars - winner.bill.dollars));
    }
    return own.bill.watts > winner.bill.watts ? "it ties, and draws more power"
                                              : "it ties, and is listed later";
  }
  const std::string pace = slower == 0
                               ? "its step takes the same time"
                               : fmt::format("its step is {} {}", fine_share(std::abs(slower)),
                                             slower > 0 ? "longer" : "shorter");
  std::string text = slower > 0 ? pace + ", as " + what_takes_longer(rival, answer) : pace;
  if (search::design::is_efficiency(measure.objective)) {
    const double dearer =
        (own.bill.factor_in(measure.objective) / winner.bill.factor_in(measure.objective)) - 1;
    if (dearer == 0) return text;
    return fmt::format("{}; it {} {} {}", text,
                       measure.objective == Objective::perf_per_cost ? "costs" : "draws",
                       fine_share(std::abs(dearer)), dearer > 0 ? "more" : "less");
  }
  if (measure.objective != Objective::time_to_train) return text;
  const auto lost = [&](const Candidate& design) {
    double ideal = 0;
    for (std::size_t at = 0; at < design.evaluations.size(); ++at) {
      const search::design::Evaluation& evaluation = design.evaluations[at];
      ideal += measure.weights[at] * evaluation.rate(measure.objective) *
               to_seconds(evaluation.finding.time);
    }
    return format_share(1 - (ideal / design.score(measure)));
  };
  return fmt::format("{}; failures and checkpoints take {} of its run, and {} of the winner's",
                     text, lost(own), lost(winner));
}

std::string describe_lead(const Answer& answer) {
  const double lead = deficit_of(*answer.rivals.front().design, answer);
  const auto [low, high] = range_of_winner(answer);
  const std::string range = fmt::format("the prediction interval of {} to {}",
                                        format_signed_share(low), format_signed_share(high));
  if (lead > high) {
    return fmt::format("{} over the nearest rival, which is beyond {}", fine_share(lead), range);
  }
  return fmt::format(
      "{} over the nearest rival, which is within {}. {}", lead == 0 ? "none" : fine_share(lead),
      range,
      lead < simulation::least_telling_gap()
          ? "The two are too close to tell apart, so let cost or risk decide."
          : "Errors that both designs share cancel, so the order is likely to hold.");
}

std::string describe_change(const Outcome& outcome,
                            const std::optional<search::design::PriceChange>& change, bool rises) {
  if (!change) {
    return rises ? fmt::format("holds at {}x", search::design::kHighestPriceFactor)
                 : "holds even if it is free";
  }
  const std::string move = (rises ? "+" : "-") + fine_share(std::abs(change->factor - 1));
  if (change->challenger == nullptr) return fmt::format("over the budget at {}", move);
  if (!change->is_certain) return fmt::format("holds at least to {}", move);
  return fmt::format("at {}, {} wins", move,
                     name_design(outcome, *change->challenger, outcome.answer->winner.design));
}

}  // namespace astra::tools::design
