#include <limits>

#include <fmt/format.h>

#include "astra_core/quantity.hpp"
#include "tools/overlay/findings.hpp"

namespace astra::overlay {
namespace {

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

std::string describe_core(const DelayModel& model) {
  const SiloNetwork& network = model.network();
  const std::span<const CoreLink> links = network.links();
  const auto speed = [&](std::uint32_t link) {
    return static_cast<double>(model.conditions().model_size.count) /
           model.core_link(links.empty() ? Arc{} : links[link].ends);
  };
  return fmt::format(
      "{} of {}{}",
      counted(links.empty() ? std::ssize(network.linked_pairs()) : std::ssize(links), "core link"),
      range_of(model.uses_own_speeds() ? size32(links) : 1, speed, format_bit_rate),
      network.has_measured_latencies() ? ", with measured latencies" : "");
}

std::string describe_bound(const Study& study) {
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
  return fmt::format("{} reaches the target{} in {}, on a small problem that stands in for a model",
                     design_name(first.design), designs.size() > 1 ? " first," : "",
                     format_seconds(time(first)));
}

/// Empty if there is nothing to suggest.
std::string next_flags(const Findings& findings, bool wrote_files) {
  const Assessment& chosen = findings.study.chosen();
  if (chosen.design == Design::best && findings.request.ranking == Ranking::formula) {
    const double margin = chosen.simulated_round / 1.02;
    for (const Assessment& rival : findings.study.designs) {
      if (rival.is_random() || rival.simulated_round >= margin) continue;
      return fmt::format("--rank-by simulation, since {} has a shorter simulated round",
                         design_name(rival.design));
    }
    if (chosen.formula.mean < margin) {
      return "--rank-by simulation, since busy links slow this overlay";
    }
  }
  return wrote_files ? "" : "--report overlay.html, --output arcs.csv";
}

std::string paragraphs_of(const std::vector<TableRow>& rows) {
  std::string text;
  for (const TableRow& row : rows) text += labelled_paragraph(row[0], row[1]);
  return text;
}

}  // namespace

std::string format_seconds(double seconds) {
  constexpr double kDay = 86'400;
  return seconds < 100 * kDay ? format_time(from_seconds(seconds))
                              : fmt::format("{:.0f} d", seconds / kDay);
}

std::string describe_silos(const SiloNetwork& network) {
  return fmt::format("{} of {}", counted(network.size(), "silo"),
                     network.sites().front().where.file);
}

std::string describe_limit(const Findings& findings) {
  constexpr std::size_t kSilosNamed = 12;
  const Assessment& chosen = findings.study.chosen();
  const auto name = [&](Silo silo) { return findings.model.network().sites()[silo].name; };
  const std::vector<Silo>& cycle = chosen.formula.silos;
  if (chosen.is_random()) return "the slowest arc of each round's matchings";
  if (cycle.size() == 1) return "the compute of " + name(cycle[0]);
  if (std::holds_alternative<Star>(chosen.scheme)) {
    return fmt::format("the way from {} to the hub, {}, and back", name(cycle[1]), name(cycle[0]));
  }
  std::string text = fmt::format("a cycle of {} silos: ", cycle.size());
  for (std::size_t at = 0; at < std::min(cycle.size(), kSilosNamed); ++at) {
    text.append(name(cycle[at])).append(" > ");
  }
  return text + (cycle.size() > kSilosNamed ? "... > " : "") + name(cycle[0]);
}

std::vector<TableRow> setting_rows(const DelayModel& model) {
  const Conditions& given = model.conditions();
  const auto access = [&](Silo silo) {
    return static_cast<double>(given.model_size.count) / model.access(silo);
  };
  const auto step = [&](Silo silo) { return model.compute(silo) / given.local_steps; };
  return {
      {"Network", fmt::format("{}; access links of {}", describe_core(model),
                              range_of(model.size(), access, format_bit_rate))},
      {"Each round",
       fmt::format("{} of {}, then a model of {}", counted(given.local_steps, "local step"),
                   range_of(model.size(), step, format_seconds), format_size(given.model_size))}};
}

std::vector<TableRow> verdict_rows(const Findings& findings) {
  return {{"Lower bound", describe_bound(findings.study)},
          {"Set by", describe_limit(findings)},
          {"Training", describe_training(findings)}};
}

std::vector<TableRow> design_rows(const Findings& findings) {
  const Assessment& star = findings.study.star();
  std::vector<TableRow> rows{{"Design", "arcs", "cycle time", "speed-up", "simulated", "speed-up",
                              "mixing rate", "rounds", "to target"}};
  for (const Assessment& design : findings.study.designs) {
    const TrainingCurve& curve = design.training;
    const std::optional<double> time = design.time_to_target();
    rows.push_back({std::string{design_name(design.design)},
                    format_count(std::ssize(arcs_of(design.scheme, findings.model.size()))),
                    format_seconds(design.formula.mean),
                    fmt::format("{:.2f}x", star.formula.mean / design.formula.mean),
                    format_seconds(design.simulated_round),
                    fmt::format("{:.2f}x", star.simulated_round / design.simulated_round),
                    fmt::format("{:.{}f}", design.mixing_rate, design.mixing_rate > 0.9999 ? 7 : 4),
                    time ? format_count(*curve.rounds_to_target)
                         : ">" + format_count(size32(curve.losses) - 1),
                    time ? format_seconds(*time) : "-"});
  }
  return rows;
}

std::string design_key(const Findings& findings) {
  std::string text = fmt::format(
      "Cycle time is the formula's round, and simulated is a round on the {} backend. "
      "Speed-ups are over the star. "
      "The mixing rate is the share of the silos' disagreement that a round leaves. "
      "The target is {:.3g}% of the first excess loss.",
      name_of(findings.request.backend, kBackends), 100 * findings.request.target_loss);
  if (findings.model.conditions().local_steps > kMostTrainedSteps) {
    text += fmt::format(" The small problem takes only {} of the local steps.", kMostTrainedSteps);
  }
  return text;
}

std::string overlay_summary(const Findings& findings, bool wrote_files) {
  const std::string next = next_flags(findings, wrote_files);
  const Assessment& chosen = findings.study.chosen();
  std::vector<TableRow> verdict{
      TableRow{"Cycle time",
               fmt::format("{} for {}; {} simulated", format_seconds(chosen.formula.mean),
                           design_name(chosen.design), format_seconds(chosen.simulated_round))}};
  std::ranges::move(verdict_rows(findings), std::back_inserter(verdict));
  return fmt::format(
      "Overlays for the {}\n{}\n{}\n{}\n{}{}", describe_silos(findings.model.network()),
      paragraphs_of(setting_rows(findings.model)), format_table(design_rows(findings), "<>"),
      paragraphs_of(verdict), labelled_paragraph("Key", design_key(findings)),
      next.empty() ? "" : labelled("Next", next));
}

}  // namespace astra::overlay
