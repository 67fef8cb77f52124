#pragma once

#include "astra_core/io/document.hpp"
#include "astra_core/warnings.hpp"
#include "workloads/transformer/model.hpp"

namespace astra::workloads {

/// Reads the model of a config.json that has a `model_type`. A family that we do not know is
/// refused, since its keys may not mean what they seem to.
[[nodiscard]] Model model_from_hugging_face(const Value& document, Warnings& warnings);

}  // namespace astra::workloads
