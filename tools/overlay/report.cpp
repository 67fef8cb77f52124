#include "tools/overlay/report.hpp"

#include <limits>

#include <fmt/format.h>

#include "astra_core/quantity.hpp"

namespace astra::tools::overlay {

using search::overlay::Assessment;
using search::overlay::Silo;

namespace {

constexpr double kNanoseconds = 1e9;

/// Wide-area links are sold in bits.
std::string format_bit_rate(double bytes_per_second) {
  const double megabits = bytes_per_second * 8e-6;
  return megabits < 999.5 ? fmt::format("{:.3g} Mb/s", megabits)
                          : fmt::format("{:.4g} Gb/s", megabits / 1e3);
}

/// "10 Gb/s", or "1 Gb/s to 10 Gb/s" where the silos or the links differ.
std::string range_of(std::uint32_t count, const auto& value, const auto& format) {
  std::vector<double> values(count);
  for (std::uint32_t index = 0; index < count; ++index) values[index] = value(index);
  const auto [least, most] = std::ranges::minmax(values);
  return least == most ? format(least) : format(least) + " to " + format(most);
}

std::string describe_core(const search::overlay::DelayModel& model) {
  const search::overlay::SiloNetwork& network = model.network();
  const std::span<const search::overlay::CoreLink> links = network.links();
  const auto speed = [&](std::uint32_t link) {
    return static_cast<double>(model.conditions().model_size.count) /
           model.core_link(links.empty() ? search::overlay::Arc{} : links[link].ends);
  };
  return fmt::format(
      "{} of {}{}",
      counted(links.empty() ? std::ssize(network.linked_pairs()) : std::ssize(links), "core link"),
      range_of(model.uses_own_speeds() ? size32(links) : 1, speed, format_bit_rate),
      network.has_measured_latencies() ? ", with measured latencies" : "");
}

std::string describe_bound(const search::overlay::Study& study) {
  const std::string bound = format_seconds(study.lower_bound);
  const std::optional<double> gap = study.optimality_gap();
  if (!gap) return bound + " for overlays that are the same in every round";
  if (*gap == 0) return bound + ": no overlay has a shorter cycle time";
  return fmt::format("{} for any overlay; this one is {:.{}f}% above it", bound, 100 * *gap,
                     *gap < 0.01 ? 2 : 1);
}

std::string describe_training(const Findings& findings) {
  const std::vector<Assessment>& designs = findings.study.designs;
  const auto time = [](const Assessment& design) {
    return design.time_to_target().value_or(std::numeric_limits<double>::infinity());
  };
  // On a tie the last wins, which is the one that was asked for.
  const Assessment& first = *std::ranges::min_element(designs.rbegin(), designs.rend(), {}, time);
  if (!first.time_to_target()) return "no design reaches the target; try a higher --target-loss";
  return fmt::format("{} reaches the target{} in {}, on a small proxy problem",
                     search::overlay::design_name(first.design),
                     designs.size() > 1 ? " first," : "", format_seconds(time(first)));
}

/// The flags to try next; empty if there is nothing to suggest.
std::string next_flags(const Findings& findings, bool wrote_files) {
  const Assessment& chosen = findings.study.chosen();
  if (chosen.design == search::overlay::Design::best &&
      findings.request.ranking == search::overlay::Ranking::formula) {
    const double margin = chosen.simulated_round / 1.02;
    for (const Assessment& rival : findings.study.designs) {
      if (rival.is_random() || rival.simulated_round >= margin) continue;
      return fmt::format("--rank-by simulation, since {} has a shorter simulated round",
                         search::overlay::design_name(rival.design));
    }
    if (chosen.formula.mean < margin) {
      return "--rank-by simulation, since busy links slow this overlay";
    }
  }
  return wrote_files ? "" : "--report overlay.html, --output arcs.csv";
}

/// What sets the chosen design's round: "the compute of Oslo".
std::string describe_limit(const Findings& findings) {
  constexpr std::size_t kSilosNamed = 12;
  const Assessment& chosen = findings.study.chosen();
  const auto name = [&](Silo silo) { return findings.model.network().sites()[silo].name; };
  const std::vector<Silo>& cycle = chosen.formula.silos;
  if (chosen.is_random()) return "the slowest arc of each round's matchings";
  if (cycle.size() == 1) return "the compute of " + name(cycle[0]);
  if (std::holds_alternative<search::overlay::Star>(chosen.scheme)) {
    return fmt::format("the way from {} to the hub, {}, and back", name(cycle[1]), name(cycle[0]));
  }
  std::string text = fmt::format("a cycle of {} silos: ", cycle.size());
  for (std::size_t at = 0; at < std::min(cycle.size(), kSilosNamed); ++at) {
    text.append(name(cycle[at])).append(" > ");
  }
  return text + (cycle.size() > kSilosNamed ? "... > " : "") + name(cycle[0]);
}

/// How to read the table of designs.
std::string design_key(const Findings& findings) {
  std::string text = fmt::format(
      "Cycle time is the formula's round, and simulated is a round on the {} backend. "
      "Speed-ups are over the star. "
      "The mixing rate is the share of the silos' disagreement that a round leaves. "
      "The target is {:.3g}% of the first excess loss.",
      name_of(findings.request.backend, backends::kBackends), 100 * findings.request.target_loss);
  if (findings.model.conditions().local_steps > search::overlay::kMostTrainedSteps) {
    text += fmt::format(" The proxy problem takes only {} of the local steps.",
                        search::overlay::kMostTrainedSteps);
  }
  return text;
}

void add_conditions(Report& report, const search::overlay::DelayModel& model) {
  const search::overlay::Conditions& given = model.conditions();
  const auto access = [&](Silo silo) {
    return static_cast<double>(given.model_size.count) / model.access(silo);
  };
  const auto step = [&](Silo silo) { return model.compute(silo) / given.local_steps; };
  report.add({{"silos", "silos", model.size()},
              {"model_size_bytes", "size of the model", given.model_size},
              {"compute_time_ns", "longest local step",
               model.longest_compute() / given.local_steps * kNanoseconds}});
  report.line("Network", "{}; access links of {}", describe_core(model),
              range_of(model.size(), access, format_bit_rate));
  report.line("Each round", "{} of {}, then a model of {model_size_bytes}",
              counted(given.local_steps, "local step"),
              range_of(model.size(), step, format_seconds));
}

/// What it takes to run the design. Silos go by their ids.
Facts scheme_facts(std::span<const search::overlay::Site> sites, const Assessment& design) {
  const auto id = [&](Silo silo) { return sites[silo].id; };
  if (const auto* matcha = std::get_if<search::overlay::Matcha>(&design.scheme)) {
    const auto ends = [&](search::overlay::Arc pair) {
      return std::vector{id(pair.src), id(pair.dst)};
    };
    const auto row = [&](const search::overlay::Matching& matching) {
      return Facts{{"probability", "probability", matching.probability},
                   {"pairs", "pairs", each(matching.pairs, ends)}};
    };
    return {{"pair_weight", "weight of a pair", matcha->pair_weight},
            {"matchings", "matchings", each(matcha->matchings, row)}};
  }
  const auto row = [&](const search::overlay::MixingWeight& entry) {
    return Facts{{"src", "from", id(entry.arc.src)},
                 {"dst", "to", id(entry.arc.dst)},
                 {"weight", "weight", entry.weight}};
  };
  const auto* star = std::get_if<search::overlay::Star>(&design.scheme);
  return {{"critical_cycle", "silos that set the round", each(design.formula.silos, id)},
          {"mixing_weights", "mixing weights", each(design.weights, row)},
          {"hub", "hub", star != nullptr ? Datum(id(star->hub)) : Datum{}}};
}

Facts assessment_facts(const Findings& findings, const Assessment& design) {
  const Assessment& star = findings.study.star();
  const search::overlay::TrainingCurve& curve = design.training;
  const std::optional<double> time = design.time_to_target();
  const std::string rate =
      fmt::format("{:.{}f}", design.mixing_rate, design.mixing_rate > 0.9999 ? 7 : 4);
  return Facts{{"design", "design", search::overlay::design_name(design.design)},
               {"arcs", "arcs",
                search::overlay::arcs_of(design.scheme, findings.model.size()).size()},
               {"cycle_time_ns", "cycle time", design.formula.mean * kNanoseconds},
               {"speedup_over_star", "speed-up", star.formula.mean / design.formula.mean,
                unit::ratio},
               {"simulated_cycle_time_ns", "simulated", design.simulated_round * kNanoseconds},
               {"speed-up", star.simulated_round / design.simulated_round, unit::ratio},
               {"mixing_rate", "mixing rate", Datum(design.mixing_rate).shown_as(rate)},
               {"rounds_to_target", "rounds",
                or_null(curve.rounds_to_target)
                    .shown_as(time ? "" : ">" + format_count(std::ssize(curve.losses) - 1))},
               {"time_to_target_ns", "time to target",
                time ? Datum(*time * kNanoseconds) : Datum(nullptr)}} +
         scheme_facts(findings.network->sites(), design);
}

}  // namespace

Report overlay_report(const std::shared_ptr<const Findings>& findings, bool wrote_files) {
  const search::overlay::Study& study = findings->study;
  const Assessment& chosen = study.chosen();
  const std::optional<double> gap = study.optimality_gap();
  const auto row = [&](const Assessment& design) {
    return assessment_facts(*findings, design) +
           Facts{{"losses", "excess loss in each round", design.training.losses}};
  };
  Report report{
      .title = fmt::format("Overlays for the {} of {}", counted(findings->network->size(), "silo"),
                           findings->network->sites().front().where.file),
      .facts = assessment_facts(*findings, chosen)};
  report.add({{"time_ns", "simulated round", chosen.simulated_round * kNanoseconds},
              {"lower_bound_ns", "lower bound", study.lower_bound * kNanoseconds},
              {"optimality_gap", "most that the cycle is above it", or_null(gap), unit::share},
              {"designs", "designs", each(study.designs, row)}});
  report.verdict = html("The round is set by {}.", describe_limit(*findings));
  report.tile("cycle_time_ns", "of {design}, {speedup_over_star} as fast as the star");
  report.tile("lower_bound_ns", gap ? "a gap of {optimality_gap}" : "for fixed overlays");
  report.tile("time_ns", "{speed-up} as fast as the star");
  report.tile("time_to_target_ns", "{rounds_to_target} rounds");

  add_conditions(report, findings->model);
  report.show("designs", {.columns = {"design", "arcs", "cycle_time_ns", "speedup_over_star",
                                      "simulated_cycle_time_ns", "speed-up", "mixing_rate",
                                      "rounds_to_target", "time_to_target_ns"}});
  report.line("Cycle time", "{cycle_time_ns} for {design}; {time_ns} simulated");
  report.line("Lower bound", "{}", describe_bound(study));
  report.line("Set by", "{}", describe_limit(*findings));
  report.line("Training", "{}", describe_training(*findings));
  report.gap();
  report.line("Key", "{}", design_key(*findings));
  report.next(next_flags(*findings, wrote_files));
  report.draw("Training and bandwidth", [findings](const OnProgress& progress) {
    return draw_training(*findings, progress);
  });
  report.draw("Who sends to whom", drawing_of(draw_maps, findings));
  return report;
}

}  // namespace astra::tools::overlay
