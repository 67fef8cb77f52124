runs:
  - mlperf-unet3d-h100 --set dataset.files=32 --set training.epochs=1 --set runs=2
notes:
  stall_ns: The time less the compute. Start-up is part of it
  utilization: Compute over time, without start-up and, as in MLPerf Storage, without each epoch's first step
  hit_rate: The share of the readers' bytes that came from a local tier or the page cache
  pfs_operations: Reads and metadata calls on the parallel file system, those of copies included
  startup_ns: The scan of the files, or their staging
  meets_target: Whether the utilisation meets `training.target_utilization`, if that is given
  mean_time_ns: With several `runs`, the mean of their times. All keys but this one and the next three are of the first run
  epochs: A row for each epoch, with its own value of the keys above, and its `tiers`
  epochs[].tiers: The calls on each tier in that epoch
  tiers[].copy_read_bytes: The part of `read_bytes` that copies read
  tiers[].cached_bytes: The part that readers got from the page cache
  tiers[].files: The files whose copies are complete at the end
  tiers[].held_bytes: Their size
like: {epochs: ""}
more:
  keys: With `--keys`, in place of the keys above. Each has its `key`, `meaning` and `default`
