# MLPerf Storage: 3D U-Net on one A100.
# From mlcommons/storage at caa90c9. The request size, read-ahead and shuffle are assumed.
version: 1
dataset: {files: 168, file_size: 146600628 B, size_deviation: 68341808 B, samples_per_file: 1}
reader: {request_size: file, threads: 4, read_ahead: 2, shuffle: global}
training: {epochs: 5, batch: 7, compute_per_batch: 636 ms, target_utilization: 90%}
tiers:  # Not part of the benchmark: put your own storage here.
  - {name: pfs, read_bandwidth: 10 GB/s}
