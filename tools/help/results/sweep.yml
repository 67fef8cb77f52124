runs:
  - collective all-reduce --cluster @/cluster.yml --vary size=1MiB,2MiB --output @/sweep.csv
notes:
  points: The points of the whole study. The next three count them as the table has them
  run: The points that this call ran
  best_points: Up to ten rows of the table, the best first
  pareto_front: The points that are fastest for their cost, from the cheapest up. Each has `point`, the names that vary, `time_ns` and `cost_dollars`
open: [best_points, pareto_front]
more:
  slurm: If jobs were submitted, their `parts`, the `tasks` among those that lacked a point, the `array_jobs`, the `merge_job`, and the `folder` of parts and logs
own: [run]
