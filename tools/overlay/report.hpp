#pragma once

#include <memory>
#include <string>
#include <vector>

#include "search/overlay/study.hpp"
#include "tools/html/html.hpp"
#include "tools/report/report.hpp"

// The result of `optimize overlay`.

namespace astra::tools::overlay {

/// All that the report and its drawings read.
struct Findings {
  std::shared_ptr<const search::overlay::SiloNetwork> network;  ///< `model` refers to it.
  search::overlay::DelayModel model;
  search::overlay::StudyRequest request;
  search::overlay::Study study;
};

[[nodiscard]] Report overlay_report(const std::shared_ptr<const Findings>& findings,
                                    bool wrote_files);

// The drawings.
/// Plots the loss against time, and the round against the access bandwidth, for which it makes each
/// design anew.
[[nodiscard]] Html draw_training(const Findings& findings, const OnProgress& progress);
[[nodiscard]] Html draw_maps(const Findings& findings);

}  // namespace astra::tools::overlay
