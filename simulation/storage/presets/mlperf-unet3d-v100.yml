# MLPerf Storage v0.5: 3D U-Net on one V100.
# From mlcommons/storage at v0.5. The request size, read-ahead, shuffle and epochs are assumed.
version: 1
dataset: {files: 168, file_size: 146600628 B, size_deviation: 68341808 B, samples_per_file: 1}
reader: {request_size: file, threads: 4, read_ahead: 2, shuffle: global}
training: {epochs: 1, batch: 4, compute_per_batch: 1360.4 ms}
tiers:  # Not part of the benchmark: put your own storage here.
  - {name: pfs, read_bandwidth: 10 GB/s}
