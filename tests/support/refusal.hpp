#pragma once

#include <string>

#include "astra_core/error.hpp"

namespace astra::testing {

/// The message of the InputError that `action` throws, or "accepted".
std::string refusal(const auto& action) {
  try {
    static_cast<void>(action());
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace astra::testing
