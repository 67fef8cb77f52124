#pragma once

#include "workloads/transformer/family.hpp"
#include "workloads/transformer/model.hpp"

namespace astra::workloads {

/// Gives the model the kinds of layer that its config.json lists, or implies by periods. The model
/// has its sizes, and the patterns that its family starts from.
void read_layer_kinds(const FamilyConfig& config, Model& model);

}  // namespace astra::workloads
