#include "search/bandwidth/simulated/scaling.hpp"
#include "tools/bandwidth/output.hpp"
#include "tools/bandwidth/tables.hpp"
#include "validation/calibration.hpp"

namespace astra::bandwidth {

std::string summary_of(const Study& study, std::span<const Allocation> allocations) {
  const Allocation& last = allocations.back();
  std::string text =
      describe_study(study) + '\n' + labelled_paragraph("Goal", describe_goal(study));
  if (allocations.size() > 1) text += '\n' + format_table(budget_table(allocations), ">") + '\n';
  if (last.budget) text += labelled("Budget", to_string(*last.budget));
  text += '\n' + format_table(design_table(study, last), "<>");
  text += '\n' + format_table(phase_table(study, last), "<><");
  if (!last.constraints.empty()) text += '\n' + format_table(constraint_table(last), "<");
  text += '\n' + labelled_paragraph("Proof", describe_proof(last));
  return text + (last.refined
                     ? labelled_paragraph("Refinement", describe_refinement(study, last))
                     : labelled("Next", "--effort normal simulates this split, and refines it"));
}

std::string cluster_file_of(const Study& study, std::span<const Allocation> allocations) {
  Cluster cluster = study.settings.cluster;
  cluster.network = with_split(cluster.network, allocations.back().best().split);
  return "# Written by astra optimize bandwidth.\n" + cluster_file(cluster);
}

}  // namespace astra::bandwidth
