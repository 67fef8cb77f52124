#pragma once

#include "simulation/lowering/lower.hpp"

namespace astra::simulation {

/// Gives fixed rounds to each collective that is played message by message, in one lane, and whose
/// messages take the same time however its members' starts are staggered, if it is alone.
///
/// Fair sharing gives a message no less than its share with all the collective's routes in use. It
/// gets no more if that share is set by a link that it has to itself, or that it shares only with
/// the equal messages that leave with it. Rings, and direct all-to-alls on a switch, are like that.
void add_fixed_rounds(Lowered& lowered);

}  // namespace astra::simulation
