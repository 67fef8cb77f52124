runs:
  - all-gather --size 64MiB --cluster @/cluster.yml --effort fast
notes:
  time_ns: The timetable's time in the link model
  lower_bound_ns: The network's bound. With `--chunk-size`, which poses the problem as TACOS does, it is the link model's bound instead
  bound_from: What that bound counts
  network_bound_ns: A time that no algorithm can beat. The summary and the page show this one
  optimality_gap: '`time_ns` over `link_model_bound_ns`, less 1'
  algbw_GBps: The timetable's algorithm bandwidth
  busbw_GBps: Its bus bandwidth
  members: The NPU of each rank
  method: The answer, which is `trees` or `timetable`
  simulated_time_ns: The answer's simulated time. A timetable is simulated only for the comparison
  gap: That time over the network's bound, less 1
  timetable_time_ns: The timetable's simulated time. It and the keys after it are there if the comparison ran
