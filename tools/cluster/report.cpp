#include "tools/cluster/report.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "astra_core/shell.hpp"
#include "search/cluster/front.hpp"
#include "tools/cluster/words.hpp"
#include "tools/explain/parts.hpp"
#include "tools/output/hardware.hpp"
#include "tools/output/model.hpp"
#include "tools/parallelism/report.hpp"
#include "tools/sweep/report.hpp"

namespace astra::tools::design {

using search::design::Answer;
using search::design::Candidate;
using search::design::Measure;
using search::design::Objective;
using search::design::Outcome;
using simulation::Result;

namespace {

constexpr std::size_t kFrontRowsShown = 12;
/// What each `Objective` aims for, in their order.
constexpr auto kAims = std::to_array<std::string_view>(
    {"the shortest step", "the shortest time to train, with failures",
     "the most performance for a dollar", "the most performance for a watt"});

Datum limit_of(double limit) { return or_null(only_if(limit < search::design::kUnlimited, limit)); }

std::string plan_name(const workloads::Plan& plan) {
  return fmt::format("{}, micro-batch {}", workloads::describe_plan(plan), plan.micro_batch);
}

/// A design's facts, with a cell for people for each of its choices.
Facts design_facts(const Outcome& outcome, const Candidate& design, const Measure& measure) {
  Facts values;
  const std::vector<std::string> names = outcome.space.columns();
  for (std::size_t at = 0; at < names.size(); ++at) {
    values.emplace_back(names[at], names[at], Datum::read(design.values[at]));
  }
  const bool in_days = measure.objective == Objective::time_to_train;
  const search::design::Bill& bill = design.bill;
  Facts facts{
      {"point", "number in the space", design.point + 1, unit::index},
      {"choices", "its choices", values},
      {"npus", "NPUs", design.npus()},
      {"spare_npus", "spare NPUs, which the cost and the power include", design.spare_npus},
      {"bandwidths_GBps", "bandwidth by dimension", design.bandwidths},
      {"time_ns", "step time", weighted_nanoseconds(design, measure)},
      {"lower_bound_ns", "its bound",
       weighted_nanoseconds(design, measure, &search::design::Finding::bound)},
      {"days", "time to train", only_if(in_days, in_days ? design.score(measure) : 0), unit::days},
      {"cost_dollars", "cost",
       or_null(only_if(bill.dollars > 0, std::round(100 * bill.dollars) / 100))},
      {"power_watts", "power", or_null(only_if(bill.watts > 0, std::round(bill.watts)))}};
  for (const auto& [label, value] : choices_of(outcome, design)) {
    if (label != "npus") facts.emplace_back(label, value);
  }
  return facts;
}

TableView design_view(const Outcome& outcome, std::vector<std::string> first,
                      std::initializer_list<std::string_view> last = {}) {
  const Answer& answer = *outcome.answer;
  TableView view{.columns = std::move(first)};
  view.columns.emplace_back("npus");
  for (const auto& choice : choices_of(outcome, *answer.winner.design)) {
    if (choice.first != "npus") view.columns.push_back(choice.first);
  }
  view.columns.insert(view.columns.end(), {"time_ns", "days", "cost_dollars"});
  if (!answer.finished || !answer.is_defence_finished) view.columns.emplace_back("lower_bound_ns");
  if (answer.goal.power < search::design::kUnlimited ||
      answer.goal.measure.objective == Objective::perf_per_watt) {
    view.columns.emplace_back("power_watts");
  }
  view.columns.insert(view.columns.end(), last.begin(), last.end());
  return view;
}

Facts collective_facts(const simulation::CollectiveUse& use) {
  return {{"kind", "kind", name_of(use.kind, kCollectiveKinds)},
          {"ranks", "ranks", use.members},
          {"algorithm", "algorithm", use.algorithm},
          {"largest_bytes", "largest", use.largest}};
}

Facts workload_facts(const Outcome& outcome, std::size_t at) {
  const Answer& answer = *outcome.answer;
  const search::design::Evaluation& evaluation = answer.winner.design->evaluations[at];
  const Result& result = answer.winner.results[at];
  const simulation::JobResult& job = result.jobs.front();
  const simulation::PlannedModel& planned = job.model->planned;
  const simulation::TimeRange range = planned.accuracy.range(job.time());
  const search::parallelism::Found asked{
      .model = planned.model, .request = evaluation.settings.jobs.front().training->plan};
  const bool in_days = answer.goal.measure.objective == Objective::time_to_train;
  Facts facts =
      Facts{{"name", "workload", planned.model.name},
            {"weight", "weight", answer.goal.measure.weights[at]},
            {"time_ns", "step time", job.time()},
            {"low_ns", "least that it should take", range.low},
            {"high_ns", "most that it should take", range.high},
            {"days", "time to train", only_if(in_days, evaluation.finding.days), unit::days},
            {"npus", "NPUs used", result.npus}} +
      throughput_facts(job.model->throughput) +
      Facts{{"plan", "plan", plan_facts(planned.resolved)},
            {"breakdown", "time of the busiest rank", part_times(job.breakdown(), kRankParts)},
            {"bottleneck", "bottleneck", result.explanation.bottleneck.sentence},
            {"collectives", "collectives", each(result.collectives, collective_facts)},
            {"command", "words for simulate",
             parallelism::simulate_command_of(outcome.winner_settings[at], asked,
                                              *evaluation.finding.plan)}};
  if (answer.compromises.empty()) return facts;
  const auto& [alone, loss] = answer.compromises[at];
  Measure own = answer.goal.measure;
  std::ranges::fill(own.weights, 0);
  own.weights[at] = 1;
  return facts +
         Facts{{"loss", "loses", loss, unit::change},
               {"alone", "the best design for it alone", design_facts(outcome, *alone, own)},
               {"beside", loss == 0 ? "" : name_design(outcome, *alone, answer.winner.design)}};
}

void add_space(Report& report, const Outcome& outcome) {
  const auto axis_text = [](const std::string& text) { return "--vary " + shell_word(text); };
  report.add({{"designs", "designs in the space", outcome.space.points()},
              {"varied", "names that vary", outcome.space.columns()},
              {"chosen_space", "the choices that astra made up",
               only_if(!outcome.chosen_space.empty(), outcome.chosen_space)}});
  if (outcome.chosen_space.empty()) return;
  report.line("Space", "{} around the cluster as given, as if by these flags:",
              counted(static_cast<std::int64_t>(outcome.space.points()), "design"));
  report.verbatim(fmt::format("  {}\n", fmt::join(each(outcome.chosen_space, axis_text), "\n  ")));
}

void add_goal(Report& report, const search::design::Goal& goal) {
  report.add(
      {{"objective", "objective", name_of(goal.measure.objective, search::design::kObjectives)},
       {"budget_dollars", "budget", limit_of(goal.budget)},
       {"power_limit_watts", "limit on power", limit_of(goal.power)}});
  std::vector<std::string> limits;
  if (goal.budget < search::design::kUnlimited) limits.push_back(report.fill("{budget_dollars}"));
  if (goal.power < search::design::kUnlimited) limits.push_back(report.fill("{power_limit_watts}"));
  report.line("Goal", "{}{}", kAims[index_of(goal.measure.objective)],
              limits.empty() ? "" : fmt::format(", within {}", fmt::join(limits, " and ")));
}

void add_search(Report& report, const Answer& answer) {
  const auto count = [&](const auto& test) {
    return std::ranges::count_if(*answer.candidates, [&](const Candidate& design) {
      return !design.is_variant && design.is_eligible(answer.goal) && test(design);
    });
  };
  report.add(
      {{"designs_within_limits", "designs within the limits",
        count([](const Candidate&) { return true; })},
       {"designs_simulated", "those that were simulated", count([&](const Candidate& design) {
          return design.score(answer.goal.measure) < search::design::kUnlimited;
        })},
       {"optimality_gap", "most that the winner is above the bound of all", answer.gap(),
        unit::share},
       {"finished", "no design that might win is left", answer.finished},
       {"defence_finished", "the searches for rivals and the front finished",
        answer.is_defence_finished},
       {"work", "work, as --work-limit counts it", std::round(1000 * answer.work) / 1000}});
  report.line("Searched",
              "{}: {designs_within_limits} within the limits, and {designs_simulated} of those "
              "simulated. {}{}",
              counted(report.at("designs").value.integer(), "design"),
              answer.finished
                  ? "None can beat the winner."
                  : report.fill("The search stopped at its --work-limit, with the winner within "
                                "{optimality_gap} of the best."),
              answer.is_defence_finished
                  ? ""
                  : " The rivals and the front are the best that were found within --work-limit.");
}

void add_winner(Report& report, const Outcome& outcome) {
  const Answer& answer = *outcome.answer;
  const Candidate& winner = *answer.winner.design;
  const simulation::Cluster& cluster = winner.cluster();
  const auto dimension = [](const topologies::DimensionSpec& one) {
    return Facts{{"name", "dimension", one.name}, {"description", "is", topologies::describe(one)}};
  };
  Rows workloads;
  for (std::size_t at = 0; at < winner.evaluations.size(); ++at) {
    workloads.push_back(workload_facts(outcome, at));
  }
  report.add(design_facts(outcome, winner, answer.goal.measure));
  report.add({{"npu", "NPU", cluster.npu.name},
              {"network", "its dimensions", each(cluster.network.dimensions, dimension)},
              hardware_fact(cluster),
              {"plan", "plan of the first workload", find_fact(workloads.front(), "plan")->value},
              {"workloads", "workloads", workloads}});

  const bool is_one = workloads.size() == 1;
  const std::string name = name_design(outcome, winner);
  report.verdict = html("The best design has <b>{}</b>.", name);
  report.tile("time_ns", "{} on {}", is_one ? "simulated" : "the weighted sum",
              counted(winner.npus(), "NPU"));
  report.line("Winner", "{}", name);
  report.line("Step time", "{time_ns}{}", is_one ? "" : ", as the weighted sum of the workloads'");
  if (answer.goal.measure.objective == Objective::time_to_train) {
    report.tile("days", "with failures and checkpoints");
    report.line("Time to train", "{days}");
  }
  if (winner.bill.dollars > 0) {
    report.tile("cost_dollars", "{hardware.network_cost_dollars} of it for the network");
    report.line("Cost", "{cost_dollars}");
  }
  if (winner.bill.watts > 0) {
    report.tile("power_watts", "at full load, without cooling");
    report.line("Power", "{power_watts}");
  }
  for (std::size_t at = 0; at < workloads.size(); ++at) {
    const Result& result = answer.winner.results[at];
    const simulation::PlannedModel& planned = result.jobs.front().model->planned;
    report.line("Plan", "{}{}", is_one ? "" : planned.model.name + ": ",
                plan_name(planned.resolved.plan));
    if (is_one) report.line("Bottleneck", "{}", result.explanation.bottleneck.sentence);
  }
  add_search(report, answer);

  report.heading("What to build");
  report.line("NPUs", "{npus} x {npu}");
  if (winner.spare_npus > 0) {
    report.line(
        "Spares",
        "{spare_npus} more NPUs, which count in the cost and the power but not in the parts below");
  }
  for (const topologies::DimensionSpec& one : cluster.network.dimensions)
    report.line(one.name, "{}", topologies::describe(one));
  report.show(hardware_rows(cluster, cluster.network));
  report.heading("How to train on it");
  if (!is_one) {
    report.show("workloads",
                {.columns = {"name", "weight", "time_ns", "days", "mfu", "loss", "beside"}});
    report.note(
        "A workload loses so much beside the best design for it alone, which differs as shown.");
  }
  for (const Facts& workload : workloads) {
    report.verbatim(find_fact(workload, "command")->value.for_people() + '\n');
    const auto uses = find_fact(workload, "collectives")->value.items();
    report
        .show(each(
            uses,
            [](const Datum& use) { return Facts{use.members().begin(), use.members().end()}; }))
        .only_on_page();
  }
}

void add_rivals(Report& report, const std::shared_ptr<const Outcome>& outcome) {
  const Answer& answer = *outcome->answer;
  const Measure& measure = answer.goal.measure;
  const Rows rivals = each(answer.rivals, [&](const search::design::Finalist& rival) {
    return design_facts(*outcome, *rival.design, measure) +
           Facts{{"behind", "behind", deficit_of(*rival.design, answer), unit::change},
                 {"reason", "why it loses", why_it_loses(rival, answer)}};
  });
  const bool has_rival = !rivals.empty();
  const double lead = has_rival ? deficit_of(*answer.rivals.front().design, answer) : 0;
  report.add({{"rivals", "the nearest rivals", rivals},
              {"lead", "lead over the nearest", or_null(only_if(has_rival, lead)), unit::share},
              {"lead_within_range", "the lead is within the prediction interval",
               or_null(only_if(has_rival, lead <= range_of_winner(answer).second))}});
  if (!has_rival) return;

  report.tile("lead", "{} the prediction interval",
              lead <= range_of_winner(answer).second ? "within" : "beyond");
  report.heading("Rivals");
  Rows ranked{design_facts(*outcome, *answer.winner.design, measure)};
  ranked.insert(ranked.end(), rivals.begin(), rivals.end());
  for (std::size_t at = 0; at < ranked.size(); ++at) ranked[at].emplace_back("#", at + 1);
  report.show(ranked, design_view(*outcome, {"#"}, {"behind"}));
  for (std::size_t at = 0; at < rivals.size(); ++at) {
    report.line(fmt::format("Why not {}", at + 2), "{}",
                find_fact(rivals[at], "reason")->value.text());
  }
  report.line("Lead", "{}", describe_lead(answer));
  report.draw("", drawing_of(draw_rivals, outcome));
}

void add_margins(Report& report, const std::shared_ptr<const Outcome>& outcome) {
  const auto change_facts = [&](const std::optional<search::design::PriceChange>& change) {
    if (!change) return Datum(nullptr);
    const Candidate* challenger = change->is_certain ? change->challenger : nullptr;
    return Datum(Facts{
        {"factor", "multiple of the price", std::round(change->factor * 1e6) / 1e6, unit::ratio},
        {"certain", "the winner does change there", change->is_certain},
        {"winner", "point that then wins",
         challenger != nullptr ? Datum(challenger->point + 1) : Datum(nullptr), unit::index}});
  };
  report.add({{"price_margins", "how far each price may move",
               each(outcome->answer->margins, [&](const search::design::PriceMargin& margin) {
                 return Facts{{"part", "price of", search::design::name_of_part(margin.part)},
                              {"fall", "downwards", change_facts(margin.fall)},
                              {"rise", "upwards", change_facts(margin.rise)},
                              {"if it falls", describe_change(*outcome, margin.fall, false)},
                              {"if it rises", describe_change(*outcome, margin.rise, true)}};
               })}});
  if (outcome->answer->margins.empty()) return;
  report.heading("Prices");
  report.show("price_margins", {.columns = {"part", "if it falls", "if it rises"}});
  report.draw("", drawing_of(draw_margins, outcome));
}

void add_front(Report& report, const std::shared_ptr<const Outcome>& outcome) {
  const Answer& answer = *outcome->answer;
  report.add(
      {{"front", "the front of time against cost", each(answer.front, [&](const Candidate* design) {
          return design_facts(*outcome, *design, answer.goal.measure.time_alone());
        })}});
  if (answer.front.size() < 2) return;
  report.heading("The best time for each cost");
  report.draw("", drawing_of(draw_front, outcome));
  // The dearest are nearest to the budget, and so come first.
  Rows rows;
  for (const Datum& row : report.at("front").value.items()) {
    rows.emplace(rows.begin(), row.members().begin(), row.members().end());
  }
  TableView view = design_view(*outcome, {});
  view.most = kFrontRowsShown;
  report.show(rows, view);
  report
      .note(fmt::format("A design that would gain less than {} on a cheaper one may be missing.",
                        format_share(search::design::kFrontTolerance)))
      .only_on_page();
}

}  // namespace

Report design_report(const search::design::Request& request,
                     const std::shared_ptr<const Outcome>& outcome) {
  Report report{.title = "The search for a cluster", .warnings = outcome->warnings};
  report.add({{"table", "table of the designs", request.table, Fact::Role::detail}});
  if (outcome->submission) {
    add_space(report, *outcome);
    sweep::add_submission(report, *outcome->submission);
    return report;
  }
  if (!outcome->answer) {
    add_space(report, *outcome);
    report.add({{"work", "work, as --work-limit counts it",
                 std::round(1000 * outcome->part_work) / 1000}});
    report.line("Part", "{}/{}, of {designs} designs in all", request.part->index + 1,
                request.part->count);
    report.line("Table", "{table}");
    report.next(
        "with --merge for each part's table in place of --part, this command ends the search");
    report.is_pending = true;
    return report;
  }
  const Answer& answer = *outcome->answer;
  const auto model = [](const Result& result) {
    return result.jobs.front().model->planned.model.name;
  };
  report.title =
      fmt::format("A cluster for {}", fmt::join(each(answer.winner.results, model), " and "));
  add_space(report, *outcome);
  add_goal(report, answer.goal);
  add_winner(report, *outcome);
  add_rivals(report, outcome);
  add_margins(report, outcome);
  add_front(report, outcome);
  return report;
}

}  // namespace astra::tools::design
