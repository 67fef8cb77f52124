# 32 DGX A100 nodes of 8 GPUs, on non-blocking 200 Gb/s rails.
version: 1
npu: a100-sxm
network:
  - name: nvlink
    topology: switch
    size: 8              # nominal
    bandwidth: 300 GB/s  # nominal
    latency: 0.2 us      # assumed
  - name: rail
    topology: rail-optimized
    size: 32             # assumed: nodes; --npus changes it
    bandwidth: 200 Gb/s  # nominal: one NIC a GPU
    latency: 1 us        # assumed
    radix: 64            # assumed; as many tiers as the size needs
    oversubscription: 1  # assumed
collectives: nccl
