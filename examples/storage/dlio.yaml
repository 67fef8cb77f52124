# A workload in the format of DLIO: 2,000 scans of about 40 MB, read by PyTorch's loader.
framework: pytorch
workflow: {generate_data: False, train: True}
dataset:
  format: npz
  num_files_train: 2000
  num_samples_per_file: 1
  record_length_bytes: 40000000
  record_length_bytes_stdev: 5000000
reader: {data_loader: pytorch, batch_size: 4, read_threads: 4, file_shuffle: seed}
train: {epochs: 2, computation_time: 0.25}
