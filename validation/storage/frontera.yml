# Fitted to the lustre and local runs by "astra validate storage --refit".
pfs_latency: 10.56 ms
page_cache: 36.5 GiB
fault_size: 161 KiB
step_times:
  tensorflow:
    lenet: 55.7 ms
    alexnet: 86.1 ms
    resnet50: 364.4 ms
  pytorch:
    lenet: 97.6 ms
    alexnet: 89.3 ms
    resnet50: 395.5 ms
