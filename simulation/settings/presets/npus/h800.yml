# NVIDIA H800 SXM: an H100 with less NVLink bandwidth, which the cluster file sets.
base: h100-sxm
name: H800
