runs:
  - --network @/sites.csv --model-size 1MB --compute-time 10ms --design star --target-loss 50%
  - --network @/sites.csv --model-size 1MB --compute-time 10ms --design matcha --target-loss 50%
notes:
  design: The design's name, or `given` for an `--overlay`
  cycle_time_ns: The time of a round, by the formula
  speedup_over_star: The star's cycle time over this one
  simulated_cycle_time_ns: The time of a round on the backend
  mixing_rate: The share of the silos' disagreement that a round leaves
  rounds_to_target: The rounds that a small proxy problem takes to reach `--target-loss`; null if it does not
  mixing_weights: The weight of each arc. The star's are those of its two phases in turn
  hub: The star's hub
  matchings: For MATCHA, in place of the weights and the cycle
  time_ns: The same as `simulated_cycle_time_ns`
  optimality_gap: The cycle time over the bound, less 1; null for MATCHA
  compute_time_ns: The slowest silo's local step
  designs: Each design of the summary, with its own value of each key from `design` on
like: {designs: ""}
