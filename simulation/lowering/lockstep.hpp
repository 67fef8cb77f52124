#pragma once

#include "astra_core/engine/execution_graph.hpp"

namespace astra::simulation {

/// Gives a lockstep equivalent to each collective whose members provably stay in lockstep when they
/// start together and it is alone. The equivalent plays one member's steps, each as one transfer.
///
/// That holds if all members take the same steps, and the messages of each step are alike in size,
/// in latency and in the kinds of link that they cross. Two links are of one kind if they have the
/// same capacity and carry the same load in every step. Fair sharing then gives those messages one
/// rate, whichever other steps run beside them.
void add_lockstep_equivalents(ExecutionGraph& graph);

}  // namespace astra::simulation
