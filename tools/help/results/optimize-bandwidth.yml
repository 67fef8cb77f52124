runs:
  - --workload @/model.yml --cluster @/cluster.yml --tp 1 --pp 1 --micro-batch 1 --zero 1 --effort fast
notes:
  bandwidths_GBps: The result, which is the refined split, or with `--effort fast` the formula's optimum
  time_ns: Its time, simulated unless the effort is `fast`
  optimality_gap: The proven gap of the formula's optimum
  equal_time_ns: The time of the equal split, found as `time_ns` is
  speedup_over_equal: '`equal_time_ns` over `time_ns`'
  perf_per_cost_gain: The same for time x cost
  dimensions: The names of the dimensions
  curve: The keys above for each budget. The top level has those of the largest
  splits: The splits `equal` and `optimum`, and where they exist `given`, `fixed_plan` and `refined`. All have the keys of the first
  workloads: A row for each workload, with its time at the result
  constraints: A row for each constraint, and whether it binds
  phases: The phases of communication, by the formula
  constraints[].slack: What is left to spare, in the constraint's own unit
like: {curve: "", splits.given: splits.equal, splits.optimum: splits.equal}
own: [dimensions]
