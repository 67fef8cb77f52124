#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "workloads/program_builder.hpp"

namespace astra::workloads {

/// Which of several waiting transfers goes first. Earlier enumerators beat later ones.
enum class Urgency : std::uint8_t { highest, last_in_first_out, first_in_first_out };

/// Builds a program as a rank runs it: one step after another, with transfers started beside them.
class StepStream {
 public:
  /// With `in_program_order`, urgencies are ignored and transfers go in the order of their start.
  explicit StepStream(bool in_program_order) : in_program_order_{in_program_order} {}

  /// Adds compute as the next step, unless it takes no time.
  void compute(std::string_view name, Time duration);

  /// Starts a collective, a send or a receive after the steps so far. Returns the operation that
  /// ends `delay` after it.
  std::uint32_t start(const Operation& op, std::string_view name, Urgency urgency, Time delay = {});

  /// Later steps wait for this operation too, unless it is `kNone`.
  void wait_for(std::uint32_t op);

  /// The builder, which numbers groups and peers.
  [[nodiscard]] ProgramBuilder& builder() { return builder_; }

  /// Hands over the program. The engine takes the lowest index first, so transfers swap places by
  /// their urgency.
  [[nodiscard]] Program finish();

 private:
  struct Transfer {
    std::uint32_t op;
    Urgency urgency;
  };

  bool in_program_order_;
  ProgramBuilder builder_;
  ProgramBuilder::After latest_;  ///< What the next step waits for.
  std::vector<Transfer> transfers_;
};

}  // namespace astra::workloads
