#pragma once

#include <span>
#include <vector>

#include "workloads/transformer/model.hpp"

// For the readers of other tools' files, which list a model's layers in ways of their own.

namespace astra::workloads {

/// The kinds of the model's layers as it stands, in order.
[[nodiscard]] std::vector<LayerKind> list_layers(const Model& model);

/// Gives the model these layers, in the shortest patterns that do, so that a change to `layers`
/// carries them on. It clears a window or experts that no layer uses.
void set_layers(Model& model, std::span<const LayerKind> layers);

/// The layer that a letter of Megatron's and Nemotron-H's patterns stands for. Each has one part:
/// M is Mamba, G linear attention, * and + attention, D sparse attention, - dense and E experts.
[[nodiscard]] LayerKind layer_of_letter(char letter, const Field& pattern);

}  // namespace astra::workloads
