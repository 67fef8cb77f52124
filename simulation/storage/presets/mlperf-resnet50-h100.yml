# MLPerf Storage: ResNet-50 on one H100.
# From mlcommons/storage at caa90c9. The request size, read-ahead and shuffle are assumed.
version: 1
dataset: {files: 1024, file_size: 143439748 B, samples_per_file: 1251}
reader: {request_size: 256 KiB, threads: 8, read_ahead: 2, shuffle: global}
training: {epochs: 5, batch: 400, compute_per_batch: 224 ms, target_utilization: 90%}
tiers:  # Not part of the benchmark: put your own storage here.
  - {name: pfs, read_bandwidth: 10 GB/s}
