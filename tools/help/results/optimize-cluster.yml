runs:
  - --workload @/model.yml --workload @/model.yml --cluster @/cluster.yml --tp 1 --pp 1 --micro-batch 1 --zero 1 --vary cluster.network.ethernet.bandwidth=1Gb/s,100Gb/s --objective perf-per-cost
notes:
  chosen_space: The choices that astra made up, if none were given
  point: The winner's number in the space. The keys from here to `power_watts` describe it
  choices: Its value of each name that varies
  lower_bound_ns: A lower bound on its step time
  workloads: A row for each workload on the winner
  workloads[].low_ns: The low end of the prediction interval
  workloads[].high_ns: Its high end
  workloads[].command: The words after `astra simulate` that give this time
  workloads[].loss: With several workloads, the share that this one loses beside the best design for it alone
  workloads[].alone: That design, with the keys of the winner
  optimality_gap: The winner's score over a bound on that of every design, less 1
  finished: Whether every design that might win has been ruled out
  rivals: The nearest rivals, each with the keys of the winner
  rivals[].behind: The share by which its score is worse
  lead_within_range: Whether the lead is within the prediction interval
  price_margins: How far each price may move before another design wins
  price_margins[].fall: The margin downwards; null if the winner holds all the way
  price_margins[].rise: The same upwards
  front: The best time for each cost, from the cheapest up, each with the keys of the winner
like:
  workloads[].alone: ""
  rivals: ""
  front: ""
  price_margins[].rise: price_margins[].fall
open: [choices, "workloads[].alone.choices", "rivals[].choices", "front[].choices"]
more:
  slurm: As for `sweep`
