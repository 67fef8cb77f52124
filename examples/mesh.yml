# 16 NPUs in a 4 x 4 mesh. A ring leaves most of its links idle, so it gains from `astra synthesize`.
npu: tpu-v4-chip
network:
  - {name: mesh, topology: mesh, size: 16, sides: [4, 4], link_bandwidth: 50 GB/s, latency: 500 ns}
