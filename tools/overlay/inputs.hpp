#pragma once

#include <string>
#include <vector>

#include "search/overlay/study.hpp"
#include "tools/command.hpp"

// From the flags of `optimize overlay` to what its study needs.

namespace astra::tools::overlay {

/// The conditions have their defaults where they are not given, and a model's size is then zero.
struct OverlayRequest : search::overlay::Conditions {
  std::optional<std::string> network;
  std::optional<search::overlay::Design> design;
  std::optional<std::string> overlay;
  std::optional<Effort> effort;
  std::optional<search::overlay::Ranking> ranking;
  double target_loss = search::overlay::StudyRequest{}.target_loss;
  std::optional<std::string> output;
};

[[nodiscard]] Section<OverlayRequest> overlay_flags();

/// Those of each silo's step. Without a workload they have no cluster, and only the seed, the
/// threads and the backend count.
[[nodiscard]] simulation::Settings overlay_settings(const simulation::Arguments& arguments);

/// All of it but the overlay that `--overlay` names.
[[nodiscard]] search::overlay::StudyRequest study_request(const OverlayRequest& asked,
                                                          const simulation::Settings& settings);

/// With a workload, it simulates one step for what the flags leave open.
[[nodiscard]] search::overlay::Conditions complete_conditions(
    search::overlay::Conditions conditions, const simulation::Arguments& arguments,
    const simulation::Settings& settings, const search::overlay::SiloNetwork& network,
    Warnings& warnings);

}  // namespace astra::tools::overlay
