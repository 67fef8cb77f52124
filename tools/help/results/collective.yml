runs:
  - all-reduce --size 1MiB --cluster @/cluster.yml --backend packet
notes:
  rows: A row for each size, with the columns of nccl-tests
  rows[].algbw_GBps: The algorithm bandwidth, which is size over time
  rows[].busbw_GBps: The bus bandwidth. On p ranks it is the algorithm bandwidth times 2(p-1)/p for an all-reduce, 1 for a broadcast or a reduce, and (p-1)/p for the rest
  rows[].lower_bound_ns: The time that the bytes which must leave the members take on all their links. It ignores latency and narrow cuts, so it cannot always be reached. The summary gives it as a share of the time taken
