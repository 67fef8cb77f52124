# A TPU v3-32, used as one ring of 32 cores.
# Each core counts as an NPU, with the links of ASTRA-sim's published TPU validation.
version: 1
npu: tpu-v3-core
network:
  - name: ici
    topology: ring
    cabling: built-in
    size: 32                 # nominal
    link_bandwidth: 80 GB/s  # nominal
    latency: 1 us            # nominal
collectives: auto
