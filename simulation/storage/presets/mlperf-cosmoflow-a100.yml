# MLPerf Storage: CosmoFlow on one A100.
# From mlcommons/storage at caa90c9. The request size, read-ahead and shuffle are assumed.
version: 1
dataset: {files: 524288, file_size: 2828486 B, size_deviation: 71311 B, samples_per_file: 1}
reader: {request_size: file, threads: 4, read_ahead: 8, shuffle: global}
training: {epochs: 5, batch: 1, compute_per_batch: 5.51 ms, target_utilization: 70%}
tiers:  # Not part of the benchmark: put your own storage here.
  - {name: pfs, read_bandwidth: 10 GB/s}
