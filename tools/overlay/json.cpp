#include "tools/overlay/findings.hpp"
#include "tools/report/report.hpp"

namespace astra::overlay {
namespace {

constexpr double kNanoseconds = 1e9;

/// The figures that `sweep` can tabulate.
Json design_figures(const Findings& findings, const Assessment& design) {
  const Assessment& star = findings.study.star();
  return {{"design", design_name(design.design)},
          {"cycle_time_ns", design.formula.mean * kNanoseconds},
          {"speedup_over_star", star.formula.mean / design.formula.mean},
          {"simulated_cycle_time_ns", design.simulated_round * kNanoseconds},
          {"arcs", arcs_of(design.scheme, findings.model.size()).size()},
          {"mixing_rate", design.mixing_rate},
          {"rounds_to_target", or_null(design.training.rounds_to_target)},
          {"time_to_target_ns", or_null(design.time_to_target(), kNanoseconds)}};
}

/// What it takes to run the design. Silos go by their ids.
Json design_parts(std::span<const Site> sites, const Assessment& design) {
  const auto id = [&](Silo silo) { return sites[silo].id; };
  if (const auto* matcha = std::get_if<Matcha>(&design.scheme)) {
    const auto ends = [&](Arc pair) { return Json::array({id(pair.src), id(pair.dst)}); };
    return {{"pair_weight", matcha->pair_weight},
            {"matchings", json_list(matcha->matchings, [&](const Matching& matching) {
               return Json{{"probability", matching.probability},
                           {"pairs", json_list(matching.pairs, ends)}};
             })}};
  }
  Json parts{{"critical_cycle", json_list(design.formula.silos, id)},
             {"mixing_weights", json_list(design.weights, [&](const MixingWeight& entry) {
                return Json{{"src", id(entry.arc.src)},
                            {"dst", id(entry.arc.dst)},
                            {"weight", entry.weight}};
              })}};
  if (const auto* star = std::get_if<Star>(&design.scheme)) parts["hub"] = id(star->hub);
  return parts;
}

}  // namespace

Json overlay_json(const Findings& findings) {
  const Study& study = findings.study;
  const Conditions& conditions = findings.model.conditions();
  const std::span<const Site> sites = findings.model.network().sites();
  Json body = design_figures(findings, study.chosen());
  body.update({{"time_ns", study.chosen().simulated_round * kNanoseconds},
               {"lower_bound_ns", study.lower_bound * kNanoseconds},
               {"optimality_gap", or_null(study.optimality_gap())},
               {"silos", sites.size()},
               {"model_size_bytes", conditions.model_size.count},
               {"compute_time_ns",
                findings.model.longest_compute() / conditions.local_steps * kNanoseconds}});
  body.update(design_parts(sites, study.chosen()));
  body["designs"] = json_list(study.designs, [&](const Assessment& design) {
    Json entry = design_figures(findings, design);
    entry.update(design_parts(sites, design));
    entry["losses"] = design.training.losses;
    return entry;
  });
  return body;
}

}  // namespace astra::overlay
