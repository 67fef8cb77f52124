# A TPU v4 cube: a 4x4x4 torus of chips.
version: 1
npu: tpu-v4-chip
network:
  - name: ici
    topology: torus
    cabling: built-in
    sides: [4, 4, 4]         # nominal; --npus changes it
    link_bandwidth: 45 GB/s  # nominal
    latency: 1 us            # assumed
collectives: auto
