#include "tools/parallelism/report.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "astra_core/shell.hpp"
#include "simulation/settings/arguments.hpp"
#include "tools/explain/parts.hpp"
#include "tools/output/accuracy.hpp"
#include "tools/output/hardware.hpp"
#include "tools/output/model.hpp"

namespace astra::tools::parallelism {

using search::parallelism::Found;
using simulation::Option;
using workloads::Plan;

namespace {

Facts trial_facts(const Found& found, const Plan& plan,
                  const simulation::parallelism::TriedPlan& trial) {
  return Facts{{"time_ns", "step time", trial.time}} + throughput_facts(trial.throughput) +
         Facts{{"peak_memory_bytes", "memory", trial.peak_memory},
               {"required_memory_bytes", "memory with the runtime", trial.required_memory},
               {"near_memory_limit", "near the limit of memory",
                workloads::MemoryUse{.required = trial.required_memory}.is_near_edge(
                    found.machine.npu)},
               {"npus", "NPUs used", plan.ranks()},
               {"idle_npus", "idle NPUs", found.machine.npus - plan.ranks()}};
}

Rows plan_rows(std::span<const Option> options, const Found& found) {
  Rows rows;
  const Time best = found.best.front().second.time;
  for (const auto& [plan, trial] : found.best) {
    rows.push_back(
        choice_facts(plan) + trial_facts(found, plan, trial) +
        Facts{{"#", rows.size() + 1},
              {"of layers", only_if(plan.recompute_layers < 1,
                                    fmt::format("{:.3g}%", 100 * plan.recompute_layers))},
              {"shards", only_if(plan.shard_size > 0, plan.shard_size)},
              {"slower", only_if(!rows.empty(), time_change(best, trial.time))},
              {"too_close_to_tell", "too close to the best to tell apart",
               !rows.empty() && simulation::too_close_to_tell(best, trial.time)},
              {"layers_by_chunk", "layers by chunk", trial.layers, Fact::Role::detail},
              {"search_bound_ns", "its lower bound", trial.lower_bound},
              {"run", "the whole run", run_facts(trial.run)},
              {"breakdown", "time of the busiest rank", part_times(trial.breakdown, kRankParts),
               Fact::Role::opened},
              {"command", "words for simulate", simulate_command_of(options, found, plan)}});
  }
  return rows;
}

/// How many plans there were, and what became of them.
std::string describe_search(const Found& found) {
  const simulation::parallelism::SearchOutcome& search = found.search;
  const std::int64_t simulated = std::ssize(search.tried);
  std::string all = fmt::format("{}, of which {} had to be simulated.",
                                counted(found.plans, "plan"), format_count(simulated));
  if (simulated == found.plans) return all;
  if (search.finished) {
    return all + " The others would not start or do not fit, or lower bounds rule them out.";
  }
  if (search.gap() == 0) {
    return all + " No other beats the first, but --work-limit cut short the search for the rest.";
  }
  return fmt::format(
      "{} The search stopped at its --work-limit. No plan takes less than {}, so the first is "
      "within {} of the best.",
      all, format_time(search.lower_bound), format_share(search.gap()));
}

/// The plans that have this flag set, as "plan 2" or "plans 2, 3 and 5". Empty if none has.
std::string plans_with(const Rows& plans, std::string_view flag) {
  std::vector<std::size_t> numbers;
  for (std::size_t index = 0; index < plans.size(); ++index) {
    if (find_fact(plans[index], flag)->value.integer() != 0) numbers.push_back(index + 1);
  }
  if (numbers.size() < 2) return numbers.empty() ? "" : fmt::format("plan {}", numbers.front());
  return fmt::format("plans {} and {}", fmt::join(numbers.begin(), numbers.end() - 1, ", "),
                     numbers.back());
}

void add_uncertainty(Report& report, const Rows& plans) {
  if (const std::string close = plans_with(plans, "too_close_to_tell"); !close.empty()) {
    report.line(
        "Too close",
        "astra cannot tell {} from plan 1, since the gap is under {}; try them on your cluster",
        close, format_share(simulation::least_telling_gap()));
  }
  if (const std::string near = plans_with(plans, "near_memory_limit"); !near.empty()) {
    report.line("Near the edge", "a real run of {} may not fit in memory", near);
  }
  report.line("Accuracy", "{}", report.accuracy).only_in_terminal();
}

/// The whole flags with which all the commands begin. Each keeps at least one word for itself.
std::span<const std::string> shared_flags(std::span<const std::vector<std::string>> commands) {
  std::span<const std::string> shared = commands.front();
  shared = shared.first(shared.size() - 1);
  for (const std::vector<std::string>& words : commands) {
    shared = {shared.begin(), std::ranges::mismatch(shared, words).in1};
  }
  const bool parts_a_flag = !commands.front()[shared.size()].starts_with("--");
  return shared.first(shared.size() - (parts_a_flag && !shared.empty() ? 1 : 0));
}

/// Each plan's command. If all begin with the same long part, such as a launch's arguments, that
/// part is printed once.
std::string numbered_commands(const Rows& plans) {
  constexpr std::size_t kLongestRepeated = 200;
  const auto commands = each(plans, [](const Facts& plan) {
    return each(find_fact(plan, "command")->value.items(),
                [](const Datum& word) { return word.text(); });
  });
  const std::span<const std::string> shared = shared_flags(commands);
  const bool is_apart = plans.size() > 1 && shell_line(shared).size() > kLongestRepeated;
  std::string text;
  if (is_apart) {
    text = fmt::format("astra simulate {}\nTo simulate a plan, add its flags to that command:\n",
                       shell_line(shared));
  }
  for (std::size_t index = 0; index < plans.size(); ++index) {
    text +=
        fmt::format("{:>{}}  {}{}\n", index + 1, std::to_string(plans.size()).size(),
                    is_apart ? "" : "astra simulate ",
                    shell_line(std::span{commands[index]}.subspan(is_apart ? shared.size() : 0)));
  }
  return text;
}

}  // namespace

Datum simulate_command_of(std::span<const Option> options, const Found& found, const Plan& plan) {
  std::vector<Option> chosen{{"global-batch", std::to_string(plan.global_batch)}};
  const bool has_experts = found.model.expert_layers() > 0;
  // Any other degree is 1 unless it is given, and a given one is held.
  for (const auto& [flag, value, always] : {std::tuple{"tp", plan.tp, true},
                                            {"cp", plan.cp, false},
                                            {"pp", plan.pp, true},
                                            {"dp", plan.dp, true},
                                            {"ep", plan.ep, false},
                                            {"etp", plan.etp, has_experts && plan.tp > 1},
                                            {"vpp", plan.vpp, false},
                                            {"micro-batch", plan.micro_batch, true}}) {
    if (always || value > 1) chosen.push_back({flag, std::to_string(value)});
  }
  if (plan.recompute != workloads::Recompute::none) {
    chosen.push_back(
        {"recompute", std::string{name_of(plan.recompute, workloads::kRecomputations)}});
  }
  chosen.push_back({"zero", std::string{name_of(plan.zero, workloads::kZeroStages)}});
  if (plan.pipeline_schedule != Plan{}.pipeline_schedule && !plan.schedule_table) {
    chosen.push_back({"pipeline-schedule",
                      std::string{name_of(plan.pipeline_schedule, workloads::kPipelineSchedules)}});
  }
  if (plan.shard_size > 0) chosen.push_back({"shard-size", std::to_string(plan.shard_size)});

  std::vector<Option> all{options.begin(), options.end()};
  std::erase_if(all,
                [&](const Option& option) { return simulation::gives_any(chosen, {option.flag}); });
  all.insert(all.end(), chosen.begin(), chosen.end());
  const Plan& given = found.request;
  if (plan.order != given.order)
    all.push_back({"set", "plan.order=" + workloads::describe_order(plan.order)});
  if (plan.recompute_layers != given.recompute_layers) {
    all.push_back({"set", fmt::format("plan.recompute_layers={}", plan.recompute_layers)});
  }
  if (plan.offload != given.offload) {
    all.push_back({"set", "plan.offload=" + workloads::describe_offloads(plan.offload)});
  }
  const std::vector<std::string> words = simulation::words_to_repeat(all);
  return Datum(words).shown_as("astra simulate " + shell_line(words));
}

Report plans_report(std::span<const Option> options, const simulation::Cluster& cluster,
                    const std::shared_ptr<const Found>& found) {
  const auto& [plan, trial] = found->best.front();
  const workloads::Machine& machine = found->machine;
  const simulation::parallelism::SearchOutcome& search = found->search;
  const Rows plans = plan_rows(options, *found);
  Report report{
      .title = fmt::format("{} on {}{} of {}", found->model.name, counted(machine.npus, "NPU"),
                           machine.npu.name.empty() ? "" : fmt::format(" ({})", machine.npu.name),
                           cluster.name),
      .facts = trial_facts(*found, plan, trial),
      .warnings = found->warnings};
  report.add({{"global_batch", "sequences a step", plan.global_batch},
              {"seq_len", "tokens a sequence", plan.seq_len},
              {"plans_searched", "plans searched", found->plans},
              {"plans_simulated", "plans simulated", search.tried.size()},
              {"lower_bound_ns", "lower bound of any plan", search.lower_bound},
              {"optimality_gap", "most that the best is above it", search.gap(), unit::share},
              {"finished", "the search finished", search.finished},
              {"work", "work, as --work-limit counts it", std::round(1000 * search.work) / 1000},
              {"best", "the best plan", plans.front(), Fact::Role::opened},
              {"plans", "the best plans", plans},
              hardware_fact(cluster, trial.network_in_use)});

  add_accuracy(report, found->accuracy, trial.time);

  const std::string best =
      fmt::format("{}, micro-batch {}", workloads::describe_plan(plan), plan.micro_batch);
  report.verdict = html("The best plan is <b>{}</b>.", best);
  report.tile("time_ns", "on {}", counted(plan.ranks(), "NPU"));
  report.tile("mfu", "a batch of {global_batch} x {seq_len} tokens");
  report.tile("peak_memory_bytes", "on the fullest NPU");
  report.tile("plans_searched", "{plans_simulated} simulated");

  report.line("Batch", "{global_batch} x {seq_len} tokens");
  report.line("Best plan", "{}", best);
  report.line("Step time", "{time_ns}");
  report.line("Bottleneck", "{}", trial.bottleneck);
  report.line("Searched", "{}", describe_search(*found));
  add_uncertainty(report, plans);
  report.show("plans",
              {.columns = {"#",
                           "tp",
                           "cp=1",
                           "pp",
                           "dp",
                           "ep=1",
                           "etp=1",
                           "vpp=1",
                           "pipeline_schedule=1f1b",
                           "micro_batch",
                           "recompute=none",
                           "of layers",
                           "zero",
                           "shards",
                           "offload=none",
                           "order=" + workloads::describe_order(workloads::kPipelineOutermost),
                           "idle_npus=0",
                           "time_ns",
                           "slower",
                           "mfu",
                           "peak_memory_bytes"}});
  report.verbatim(numbered_commands(plans));
  if (std::ranges::count(options, simulation::Option{"set", "launch_plan=open"}) > 0) {
    report.note("launch_plan=open takes only the job from the launch file, and not its plan.");
  }
  report.draw("Where the time goes", drawing_of(draw_breakdowns, found));
  report.draw("Close contenders", drawing_of(draw_contenders, found));
  report.heading("The cluster").only_on_page();
  report.show(hardware_rows(cluster, cluster.network)).only_on_page();
  return report;
}

}  // namespace astra::tools::parallelism
