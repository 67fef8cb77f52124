# One DGX-1: 8 V100 GPUs in a hybrid cube mesh.
version: 1
npu: v100-sxm
network:
  - name: nvlink
    topology: graph
    cabling: built-in
    # Bandwidths are nominal: one or two NVLinks of 25 GB/s. Latencies are assumed.
    links:
      - {ends: [0, 1], bandwidth: 25 GB/s, latency: 0.2 us}
      - {ends: [0, 2], bandwidth: 25 GB/s, latency: 0.2 us}
      - {ends: [0, 3], bandwidth: 50 GB/s, latency: 0.2 us}
      - {ends: [0, 4], bandwidth: 50 GB/s, latency: 0.2 us}
      - {ends: [1, 2], bandwidth: 50 GB/s, latency: 0.2 us}
      - {ends: [1, 3], bandwidth: 25 GB/s, latency: 0.2 us}
      - {ends: [1, 5], bandwidth: 50 GB/s, latency: 0.2 us}
      - {ends: [2, 3], bandwidth: 50 GB/s, latency: 0.2 us}
      - {ends: [2, 6], bandwidth: 25 GB/s, latency: 0.2 us}
      - {ends: [3, 7], bandwidth: 25 GB/s, latency: 0.2 us}
      - {ends: [4, 5], bandwidth: 25 GB/s, latency: 0.2 us}
      - {ends: [4, 6], bandwidth: 25 GB/s, latency: 0.2 us}
      - {ends: [4, 7], bandwidth: 50 GB/s, latency: 0.2 us}
      - {ends: [5, 6], bandwidth: 50 GB/s, latency: 0.2 us}
      - {ends: [5, 7], bandwidth: 25 GB/s, latency: 0.2 us}
      - {ends: [6, 7], bandwidth: 50 GB/s, latency: 0.2 us}
collectives: nccl
