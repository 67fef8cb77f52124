# MLPerf Storage v0.5: BERT on one V100.
# From mlcommons/storage at v0.5. The request size, read-ahead, shuffle and epochs are assumed.
version: 1
dataset: {files: 500, file_size: 783830000 B, samples_per_file: 313532}
reader: {request_size: 256 KiB, threads: 1, read_ahead: 2, shuffle: global}
training: {epochs: 1, batch: 48, compute_per_batch: 968 ms}
tiers:  # Not part of the benchmark: put your own storage here.
  - {name: pfs, read_bandwidth: 10 GB/s}
