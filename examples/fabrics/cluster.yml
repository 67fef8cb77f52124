# 128 servers of eight H100, whose fabric the studies beside this file vary. The prices are examples.
# They grow with bandwidth, and the GPUs have none, so a cost is that of the network alone.
version: 1
npu: h100-sxm
network:
  - {name: nvlink, topology: switch, size: 8, bandwidth: 450 GB/s, latency: 0.6 us}
  - {name: fabric, topology: fat-tree, size: 128, bandwidth: 400 Gb/s, latency: 1 us}
prices:
  switch: 700 USD per 400 Gb/s
  nic: 1500 USD per 400 Gb/s
  transceiver: 500 USD per 400 Gb/s
collectives: auto
