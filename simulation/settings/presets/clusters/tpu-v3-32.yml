# A TPU v3-32: a 4x8 torus of cores.
# Each core counts as an NPU, with the links of ASTRA-sim's published TPU validation.
version: 1
npu: tpu-v3-core
network:
  - name: ici
    topology: torus          # assumed to wrap round
    cabling: built-in
    sides: [4, 8]            # nominal
    link_bandwidth: 80 GB/s  # nominal
    latency: 1 us            # nominal
collectives: auto
