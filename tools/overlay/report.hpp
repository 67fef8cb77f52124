#pragma once

#include <memory>
#include <string>
#include <vector>

#include "search/overlay/study.hpp"
#include "tools/html/html.hpp"
#include "tools/report/report.hpp"

// The result of `optimize overlay`.

namespace astra::tools::overlay {

struct Findings {
  std::shared_ptr<const search::overlay::SiloNetwork> network;  ///< The model refers to it.
  search::overlay::DelayModel model;
  search::overlay::StudyRequest request;
  search::overlay::Study study;
};

[[nodiscard]] Report overlay_report(const std::shared_ptr<const Findings>& findings,
                                    bool wrote_files);

// Drawings.
/// It makes each design anew at other access bandwidths.
[[nodiscard]] Html draw_training(const Findings& findings, const OnProgress& progress);
[[nodiscard]] Html draw_maps(const Findings& findings);

}  // namespace astra::tools::overlay
