#include <algorithm>

#include <fmt/core.h>

#include "tools/explain/parts.hpp"
#include "tools/parallelism/output.hpp"
#include "tools/text/shell.hpp"

namespace astra::parallelism {

std::string title(const Answer& answer) {
  const Machine& machine = answer.found.machine;
  return fmt::format("{} on {}{} of {}", answer.found.model.name, counted(machine.npus, "NPU"),
                     machine.npu.name.empty() ? "" : fmt::format(" ({})", machine.npu.name),
                     answer.cluster.name);
}

std::vector<TableRow> plan_rows(const Found& found) {
  std::vector<TableRow> rows(found.best.size() + 1);
  const auto add = [&](std::string heading, const auto& cell, std::string_view silent = "") {
    const auto text = [&](const auto& entry) {
      return fmt::format("{}", cell(entry.first, entry.second));
    };
    if (std::ranges::all_of(found.best, [&](const auto& entry) { return text(entry) == silent; }))
      return;
    rows[0].push_back(std::move(heading));
    for (std::size_t row = 1; row < rows.size(); ++row)
      rows[row].push_back(text(found.best[row - 1]));
  };
  const auto member = [](std::uint32_t Plan::* value) {
    return [value](const Plan& plan, const TriedPlan&) { return plan.*value; };
  };
  for (std::size_t row = 0; row < rows.size(); ++row)
    rows[row].push_back(row == 0 ? "" : std::to_string(row));
  add("TP", member(&Plan::tp));
  add("CP", member(&Plan::cp), "1");
  add("PP", member(&Plan::pp));
  add("DP", member(&Plan::dp));
  add("EP", member(&Plan::ep), "1");
  add("ETP", member(&Plan::etp), "1");
  add("VPP", member(&Plan::vpp), "1");
  add("micro-batch", member(&Plan::micro_batch));
  add(
      "recompute",
      [](const Plan& plan, const TriedPlan&) { return name_of(plan.recompute, kRecomputations); },
      "none");
  add("ZeRO", [](const Plan& plan, const TriedPlan&) { return name_of(plan.zero, kZeroStages); });
  add(
      "order", [](const Plan& plan, const TriedPlan&) { return describe_order(plan.order); },
      describe_order(kPipelineOutermost));
  add(
      "idle NPUs",
      [&](const Plan& plan, const TriedPlan&) {
        return format_count(found.machine.npus - plan.ranks());
      },
      "0");
  add("step time", [](const Plan&, const TriedPlan& trial) { return format_time(trial.time); });
  add("", [&](const Plan&, const TriedPlan& trial) {
    const TriedPlan& best = found.best.front().second;
    return &trial == &best ? "" : format_change(best.time, trial.time);
  });
  add("MFU",
      [](const Plan&, const TriedPlan& trial) { return format_share(trial.throughput.mfu); });
  add("memory", [](const Plan&, const TriedPlan& trial) { return format_size(trial.peak_memory); });
  return rows;
}

std::string search_sentence(const Found& found) {
  const SearchOutcome& search = found.search;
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

std::vector<std::string> simulate_arguments(const Answer& answer, const Plan& plan) {
  std::vector<Option> chosen{{"global-batch", std::to_string(plan.global_batch)}};
  const bool has_experts = answer.found.model.expert_layers() > 0;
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
  if (plan.recompute != Recompute::none) {
    chosen.push_back({"recompute", std::string{name_of(plan.recompute, kRecomputations)}});
  }
  chosen.push_back({"zero", std::string{name_of(plan.zero, kZeroStages)}});

  std::vector<Option> options{answer.options.begin(), answer.options.end()};
  std::erase_if(options, [&](const Option& option) {
    return std::ranges::find(chosen, option.flag, &Option::flag) != chosen.end();
  });
  options.insert(options.end(), chosen.begin(), chosen.end());
  if (plan.order == kDataOutermost && !answer.found.gives_order) {
    options.push_back({"set", "plan.order=" + describe_order(plan.order)});
  }
  return words_to_repeat(options);
}

std::string simulate_line(const Answer& answer, const Plan& plan) {
  return "astra simulate " + shell_line(simulate_arguments(answer, plan));
}

std::string answer_summary(const Answer& answer) {
  const Found& found = answer.found;
  const auto& [plan, trial] = found.best.front();
  std::string text = title(answer) + '\n';
  text += labelled("Batch", fmt::format("{} x {} tokens", format_count(plan.global_batch),
                                        format_count(plan.seq_len)));
  text += labelled("Best plan",
                   fmt::format("{}, micro-batch {}", describe_plan(plan), plan.micro_batch));
  text += labelled("Step time", format_time(trial.time));
  text += labelled_paragraph("Bottleneck", trial.bottleneck);
  text += labelled_paragraph("Searched", search_sentence(found));
  text += '\n' + format_table(plan_rows(found), ">") + '\n';
  for (std::size_t index = 0; index < found.best.size(); ++index) {
    text += fmt::format("{:>{}}  {}\n", index + 1, std::to_string(found.best.size()).size(),
                        simulate_line(answer, found.best[index].first));
  }
  return text;
}

}  // namespace astra::parallelism
