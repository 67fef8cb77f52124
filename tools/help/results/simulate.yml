runs:
  - --workload @/model.yml --cluster @/cluster.yml --tp 1 --pp 2 --failure-rate 1 --what-if --baseline @/baseline.json
  - --workload llama3-8b --cluster dgx-h100 --npus 8 --tp 2 --pp 1 --global-batch 8 --stack megatron-lm
  - --workload @/model.yml --cluster @/cluster.yml --tp 1 --pp 1 --dp 2 --co-run @/neighbour.yml
  - --workload @/profile.json --cluster @/cluster.yml --backend packet --set transport.fluid=none
notes:
  time_ns: The step time of the first job, which is when its last rank finishes. For a profile, it is the time of all the recorded steps
  lower_bound_ns: A time that the step cannot beat
  bottleneck: What limits the step
  bottleneck.sentence: That in words, with what would help
  bottleneck.cause: One of `compute`, `host`, `link`, `dimension`, `latency`, `straggler`, `bubble` and `memory`
  critical_path: The chain of operations, across ranks, that sets the step time. Its six parts add up to that time
  critical_path.other_ns: Remote memory, and stated delays
  critical_path.by_group: Its communication by communicator, with the same keys
  critical_path.by_dimension: Its communication by dimension, with the same keys
  critical_path.by_operation: Its operations by name, with the same keys
  baseline: The earlier run of `--baseline`
  baseline.critical_path: Its critical path's six parts
  baseline.changed_settings: The settings that differ. A change within the workload's own files is not seen
  baseline.speedup: Its step time over this one
  profile: A replayed PyTorch profile, beside its recording
  profile.unexplained_ns: How long streams stood ready for no visible cause, on the worst rank
  profile.recorded_ns: The time of the whole recording
  profile.simulated_ns: The same, simulated
  profile.steps: Those two times for each step. It is empty unless all ranks recorded the same steps
  profile.collectives: Those two times, summed, for each kind of collective and number of ranks
  collectives: A row for each way in which a collective ran, most bytes first
  what_ifs: With `--what-if` or a page from `--report`, the step time with one thing improved, best first
  what_ifs[].change: What was improved
  idle_npus: NPUs that have no rank
  simulated: What the shortcuts left for the engine to play
  jobs: A row for the job, and for each of `--co-run`
  jobs[].time_alone_ns: Beside other jobs, its step time without them
  jobs[].slowdown: '`time_ns` over `time_alone_ns`'
  jobs[].domains: The nodes or NVLink racks that it uses
  jobs[].breakdown: The time of its last rank
  jobs[].busiest: The rank that the summary and the page show. It is the last to finish, unless another is busy for 5% of the step longer
  jobs[].by_rank: Lists with an entry for each rank, of its finish and of the four parts of a `breakdown`
like:
  critical_path.by_group: critical_path.by_kind
  critical_path.by_dimension: critical_path.by_kind
  critical_path.by_operation: critical_path.by_kind
  profile.steps: profile
  profile.collectives: profile
open: [baseline.critical_path]
