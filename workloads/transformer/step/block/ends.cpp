// The two ends of a model: the embedding, and the logits with their loss.

#include "workloads/transformer/step/block/parts.hpp"

namespace astra::workloads {

void add_embedding(BlockBuilder& end) {
  const Plan& plan = end.plan;
  const double weights = end.tensor_share(end.model.vocabulary) * end.hidden;
  const double bytes = 2 * end.tokens * end.hidden;
  end.add_weights(weights + (end.model.learned_positions * end.hidden));
  BlockOperation& lookup = end.add(0, end.model.dropout ? end.own_tokens * end.hidden : 0);
  lookup.forward.feeding({end.sum(bytes)}, "embedding", end.roofline.stream(2 * bytes), 1);
  if (plan.lora_rank > 0) return;
  end.block.scratch_bytes = bytes + (2 * weights);
  if (plan.sequence_parallel) lookup.backward.communicate({BlockBuilder::gather(bytes)});
  // The gradient is written as a whole table, and then added to the sum. Frameworks defer only
  // GEMMs, so in a split pass this stays with the input's gradient.
  lookup.backward.compute(
      "embedding", end.roofline.stream(bytes + (weights * (4 + (2 * plan.gradient_bytes())))));
}

void add_output(BlockBuilder& end, bool predicts_further) {
  const Model& model = end.model;
  const Plan& plan = end.plan;
  end.block.saved_bytes = 2 * end.own_tokens * end.hidden;
  if (predicts_further)
    end.whole_linear({.name = "prediction input", .in = 2 * end.hidden, .outs = {end.hidden}});
  end.norm(end.own_tokens, end.hidden);
  const double vocabulary = end.tensor_share(model.vocabulary);
  end.column_linear({.name = "logits", .in = end.hidden, .outs = {vocabulary}}).saved_bytes = 0;
  if (predicts_further || (model.tied_embeddings && plan.pp == 1)) {
    end.add_weights(-end.hidden * vocabulary);  // Another block of the rank holds them.
  }
  const double logits = end.tokens * vocabulary;
  if (gathers_logits(plan)) {
    end.add(0, 0).forward.communicate({BlockBuilder::gather(2 * logits * plan.tp)});
    end.elementwise("loss", 0, 0, loss_cost(plan, logits * plan.tp));
    return;
  }
  // Ranks agree on a maximum, a sum and a target for each token.
  end.elementwise("loss", 0, 0, loss_cost(plan, logits))
      .forward.communicate({{"loss all-reduce", Partner::tensor_group, 12 * end.tokens,
                             CollectiveKind::all_reduce}});
}

}  // namespace astra::workloads
