#pragma once

#include <string>
#include <vector>

#include "search/overlay/study.hpp"
#include "tools/command.hpp"

// From the flags of `optimize overlay` to what its study needs.

namespace astra::tools::overlay {

/// What the flags ask for. A condition that is not given has its default, which for the model's
/// size is zero.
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

/// The settings of each silo's step. Without a workload they have no cluster, and only the seed,
/// the threads and the backend count.
[[nodiscard]] simulation::Settings overlay_settings(const simulation::Arguments& arguments);

/// The study that the flags ask for, without the overlay that --overlay names.
[[nodiscard]] search::overlay::StudyRequest study_request(const OverlayRequest& asked,
                                                          const simulation::Settings& settings);

/// Fills in the conditions that the flags leave open. With a workload, it simulates one step for
/// them.
[[nodiscard]] search::overlay::Conditions complete_conditions(
    search::overlay::Conditions conditions, const simulation::Arguments& arguments,
    const simulation::Settings& settings, const search::overlay::SiloNetwork& network,
    Warnings& warnings);

}  // namespace astra::tools::overlay
