# What "astra help facts" and docs/reference/results.md say of each command's result. The keys, their
# units and their labels come from the program, which plays the small runs that are listed here.
#
# A command's file, named after it, has:
#   runs   The words after its name. Together they give all of its keys. "@/" is a temporary folder.
#   notes  By a key's path: what it means, where its label does not say enough.
#   like   A group or a table, and the path of another whose keys it repeats; "" is the top level.
#   own    Keys that only share their name with one of the shared groups.
#   open   Groups and tables whose keys depend on the input, and are not listed.
#   more   Keys that only Slurm or minutes of work would give, and what they mean.
# This file has the inputs of those runs, the groups that several commands have, and their notes.
groups: [accuracy, breakdown, communication, dimensions, hardware, memory_by_stage, model, packets, plan, run]
notes:
  schema: The version of the keys, which is 1
  warnings: A sentence for each thing that was dropped or assumed
  warning_codes: The code of each warning, in the same order
  accuracy: How far to trust the step time of a model
  accuracy.validated: Whether runs of this kind were measured. If not, there is only `reason` beside the interval
  accuracy.reason: Why the run lies outside what was validated
  accuracy.kind: The kind of run, such as "dense models on H100"
  accuracy.calibrated: Whether `runs` and `mean_error` are those of your own runs. The two other errors are then those of trials of calibration on published runs
  accuracy.runs: How many runs of this kind were measured
  accuracy.sources: How many sources published them
  accuracy.mean_error: The mean error of the fit to those runs
  accuracy.left_out_error: Their mean error under leave-one-source-out cross-validation
  accuracy.worst_left_out_error: Their worst error under the same
  accuracy.low_ns: The low end of the prediction interval, which should hold nine real runs in ten. `generate` and `forecast` give no interval
  accuracy.high_ns: Its high end
  assumptions: A sentence for each thing that astra filled in
  breakdown: One rank's time, in four parts that add up to it
  breakdown.compute_ns: Its device runs kernels
  breakdown.exposed_communication_ns: Its device runs nothing, while one of its transfers is in flight
  breakdown.idle_ns: It waits for other ranks
  breakdown.host_ns: Its device waits for its host
  communication: One rank's communication, for each kind of parallelism
  communication.tensor: That of tensor parallelism
  communication.tensor.exposed_ns: The time in which it keeps the device waiting
  communication.tensor.hidden_ns: The time in which it runs behind compute
  communication.context: The same for context parallelism
  communication.expert: The same for expert parallelism
  communication.pipeline: The same for pipeline parallelism
  communication.data: The same for data parallelism
  communication.other: The same for traffic that the workload does not label, and for a model's copies to and from the host
  dimensions: A row for each dimension of the network, or side of a mesh or torus
  dimensions[].traffic_bytes: The payload, summed over its links
  dimensions[].busiest_link_ns: The time that the busiest link's bytes take, with their overheads
  dimensions[].ecmp_collisions: How many links are busier than any would be under even spraying
  hardware: The parts, cost and power of the cluster. For a job, only the racks that it uses count
  hardware.cost_dollars: The cost with the NPUs, if the cluster has a price
  hardware.network_cost_dollars: The cost without them
  hardware.unpriced: The parts that those costs omit for lack of a price, such as `npu` or `rail.cable`
  hardware.power_watts: The power at full load, without cooling; null if the NPU's power is not known
  hardware.idle_power_watts: The same at rest
  hardware.dimensions: The counts and the cost of each dimension, under the same keys
  hardware.dimensions[].name: The dimension's name
  memory_by_stage: A row for each pipeline stage, with what one of its ranks holds at its peak
  memory_by_stage[].host_bytes: What is offloaded to the host's memory
  model: The model that was simulated
  model.flops_per_token: The FLOPs of a token's forward and backward passes, without activation recomputation
  packets: What the packet backend counted
  packets.flow_time: The times from a flow's start until its receiver has every byte
  packets.flow_time.p100_ns: The longest
  packets.marks: Packets that a switch marked for congestion (ECN)
  packets.trims: Packets that a full queue cut down to their headers
  packets.pauses: Pauses of priority flow control (PFC)
  packets.queue_slice_ns: The time between two entries of `queue_bytes`
  packets.congested_links: Up to 20 links that had a queue or were paused, the worst first. Each also has the counts above
  packets.interference: Which class of traffic waited behind which
  packets.interference[].link: The link at which it waited most
  packets.interference[].mean_wait_ns: The mean wait of its packets
  packets.interference[].share_by_pauses: The share of that wait which it spent in paused ports
  packet_caveat: A sentence, where the packet backend would give another time
  plan: The parallelism plan as it was simulated
  plan.chosen: Whether astra chose the degrees
  plan.tp: The tensor-parallel degree
  plan.pp: The number of pipeline stages
  plan.dp: The data-parallel degree
  plan.cp: The context-parallel degree
  plan.ep: The expert-parallel degree
  plan.etp: The tensor-parallel degree of the experts
  plan.vpp: Model chunks on each stage
  plan.micro_batch: Sequences in a micro-batch
  plan.recompute: The kind of activation recomputation
  plan.recompute_layers: The share of the layers to which it applies
  plan.zero: The ZeRO stage
  plan.shard_size: Replicas that share one sharded copy
  plan.offload: What the host keeps
  plan.order: The parallel axes over the ranks, innermost first
  plan.stack: The training software
  run: The whole training run, from the time of one step
  run.with_failures: The same with failures, if there is a `--failure-rate`
  peak_memory_bytes: The tensors of the fullest NPU
  required_memory_bytes: The same, with what the runtime takes
  fits_in_memory: Whether the NPU has that much
  near_memory_limit: Whether the required memory is so near the NPU's that a real run may or may not fit
  mfu: Model FLOPs utilisation, over the NPUs that the plan uses
  energy_joules: The energy, without cooling
  mean_power_watts: The mean power, without cooling
  electricity_dollars: The cost of electricity, with cooling
  running_cost_dollars: Electricity and depreciation, if the NPU has a price
  sent_bytes: The payload that all ranks send, without overheads
  grain: The granularity at which collectives were played. The queueing backend always plays messages
  settings: Every setting as it was resolved. Saved to a file, it is a scenario that repeats the run
  work: The work that was done, as `--work-limit` counts it
like:
  communication.context: communication.tensor
  communication.expert: communication.tensor
  communication.pipeline: communication.tensor
  communication.data: communication.tensor
  communication.other: communication.tensor
  hardware.dimensions: hardware
  packets.congested_links: packets
files:
  cluster.yml: |
    npu: h100-sxm
    network:
      - {name: nvlink, topology: switch, size: 2, bandwidth: 450 GB/s}
      - {name: ethernet, topology: switch, size: 2, bandwidth: 100 Gb/s}
    prices: {npu: 30000 USD, switch: 700 USD per 400 Gb/s, nic: 1500 USD per 400 Gb/s}
  model.yml: |
    {layers: 2, hidden: 512, heads: 8, vocabulary: 1024, global_batch: 4, seq_len: 128}
  launch.args: |
    --num-layers 2 --hidden-size 512 --num-attention-heads 8 --vocab-size 1024 --seq-length 128
    --micro-batch-size 1 --global-batch-size 4 --bf16
  neighbour.yml: |
    {workload: model.yml, npus: 2, tp: 1, pp: 1}
  baseline.json: |
    {"time_ns": 1, "settings": {},
     "breakdown": {"compute_ns": 1, "exposed_communication_ns": 0, "idle_ns": 0, "host_ns": 0}}
  profile.json: |
    {"distributedInfo": {"backend": "nccl", "rank": 0, "world_size": 2}, "traceEvents": [
     {"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#1", "pid": 1, "tid": 1, "ts": 0, "dur": 90},
     {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, "ts": 1, "dur": 5,
      "args": {"correlation": 1}},
     {"ph": "X", "cat": "kernel", "name": "ncclDevKernel_AllReduce", "pid": 0, "tid": 7, "ts": 9, "dur": 50,
      "args": {"device": 0, "stream": 7, "correlation": 1, "Collective name": "allreduce", "dtype": "Float",
               "In msg nelems": 1024, "Out msg nelems": 1024, "Group size": 2, "Process Group Name": "0",
               "Process Group Ranks": "[0, 1]"}}]}
  flows.csv: |
    src,dst,bytes,start_ns
    0,7,1000000,0
    2,7,1000000,0
    4,7,1000000,0
  sites.csv: |
    name,latitude,longitude
    A,0,0
    B,0,10
    C,10,0
  curve.csv: |
    size_bytes,time_ns
    1024,12000
    1048576,20000
    1073741824,3500000
