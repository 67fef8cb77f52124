#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "astra_core/io/document.hpp"
#include "astra_core/preset.hpp"
#include "astra_core/warnings.hpp"
#include "workloads/transformer/model.hpp"

namespace astra::workloads {

[[nodiscard]] std::span<const Preset> model_presets();

/// Whether a `--workload` is a preset, a model file, a Hugging Face config.json, or a launch.
[[nodiscard]] bool is_model(const std::string& workload);

/// The preset that a `--workload` which names nothing was probably meant to be, or nothing.
[[nodiscard]] std::string_view suggest_model(std::string_view workload);

/// Reads a map in the form of a model file, and does not check the model.
[[nodiscard]] Model model_from_document(const Value& document);

/// Reads the model of any `--workload` for which `is_model` holds. It checks the model unless that
/// is a launch's, which may leave its vocabulary to the user. A path that exists wins over a preset
/// of the same name.
[[nodiscard]] Model read_model(const std::string& workload, Warnings& warnings);

/// Sets keys of `model_keys()` to the user's values, and checks the model. If the changed experts
/// do not suit the model's groups of experts, and `changes` gives no others, the groups are
/// dropped.
void change_model(Model& model, const std::map<std::string, std::string>& changes,
                  Warnings& warnings);

}  // namespace astra::workloads
