runs:
  - --workload @/launch.args --cluster @/cluster.yml --npus 2 --top 1
notes:
  time_ns: The best plan's step time. The keys from here to `idle_npus` describe that plan
  plans_searched: All the combinations that were considered
  lower_bound_ns: A time that no plan can beat
  optimality_gap: The best time over that bound, less 1
  finished: Whether the search ended within its `--work-limit`
  best: The first of `plans`
  plans: The best plans, each with its degrees as in a `plan`, and the figures above
  plans[].search_bound_ns: The lower bound that the search had for it
  plans[].command: The words after `astra simulate` that give its time
  launched: If the workload is a launch file, the plan that it has
  launch: The best plan as a launch, if the stack is Megatron's or torchtitan's
  launch.framework: '`megatron` or `torchtitan`'
  launch.unsaid: Settings that change the step, and that the file cannot say
  launch.command: The words after `astra simulate` that read the file back
like: {plans: ""}
open: [best]
