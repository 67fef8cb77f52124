# The same four fabrics over a range of bandwidths, for curves of time against cost.
version: 1
command: optimize parallelism
set: {workload: llama3-70b, cluster: cluster.yml, global-batch: 512, top: 1}
vary:
  cluster.network.fabric.topology: [ring, torus, fat-tree, dragonfly]
  cluster.network.fabric.bandwidth: 50 Gb/s..800 Gb/s:x2
