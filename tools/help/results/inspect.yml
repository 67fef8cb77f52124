runs:
  - --workload @/model.yml --cluster @/cluster.yml --tp 2 --pp 1
  - --presets
notes:
  cluster: The cluster, if one is given
  cluster.dimensions: A row for each dimension
  cluster.dimensions[].bandwidth_GBps: Its bandwidth, or instead `link_bandwidth_GBps` or `shared_bandwidth_GBps`, as the file gave it. A graph has no bandwidth or latency here
  cluster.least_injection_GBps: The least sum of an NPU's outgoing links
  cluster.most_injection_GBps: The greatest such sum
  cluster.diameter_links: The links on the longest route, with no link down
  jobs: A row for each workload, as it was read and before any scale or schedule is applied
  jobs[].format: One of `model`, `chakra`, `astra-sim-text`, `simai-text` and `profile`
  jobs[].all_gather_size_in_file: What the file gives as an all-gather's size, `shard` or `total`
  jobs[].program_nodes: The operations of all ranks, with a count for each kind
  jobs[].collectives: A row for each communicator and kind. A collective counts once, not once a member, and an all-gather by its gathered total
  presets: With `--presets` or `--preset`, in place of all other keys
open: ["jobs[].program_nodes"]
own: [cluster.dimensions]
