pfs_latency: 10 ms
page_cache: 34 GiB
fault_size: 128 KiB
step_times:
  tensorflow: {lenet: 100 ms, alexnet: 100 ms, resnet50: 100 ms}
  pytorch: {lenet: 100 ms, alexnet: 100 ms, resnet50: 100 ms}
