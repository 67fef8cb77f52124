runs:
  - tpu
notes:
  scores: The errors of each comparison, under the key that its points have
  scores.tpu_shapes: One comparison. The others have the same keys
  scores.tpu_shapes.totals: The errors of all curves or families together, with the same keys
  tpu_shapes: The points of that comparison. Its times are relative, so their keys have no unit
like: {scores.tpu_shapes.totals: scores.tpu_shapes.sets}
open: [scores.tpu_times]
more:
  collectives: Like `tpu_times`, as is `astra_sim_curves`, which has ASTRA-sim's `peer_ns`
  runs: For each measured run, its `run`, `family`, `measured_ns` and `predicted_ns`. `modern_runs` repeats those of Megatron with FlashAttention, and `memory` has keys that end in `_bytes`
  fits: With `--refit`, in place of the keys above. Its scores also have `left_out_error` and `calibrated_error`
  files: With `--refit`, the text of each file of constants
  peers[].name: A row of `peers` is the agreement with another simulator, which is `astra_sim`, `astra_sim_errors`, `simgrid`, `htsim` or `ns3`. It has `peer`, `cases`, `mean_difference`, `worst_difference` and, if it has limits, `holds`
  peers[].figures: For each figure of a case, its `case`, `figure`, the other simulator's `recorded_ns` and astra's `simulated_ns`. Their `difference` is a share with a sign, and `distance_ns` a time. `limit` and `limit_ns` bound those, and `flow_difference` is the flow backend's on a case of packets
