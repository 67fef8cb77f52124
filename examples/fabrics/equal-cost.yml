# Four fabrics that cost $2.05M each, with the best plan on each.
version: 1
command: optimize parallelism
set: {workload: llama3-70b, cluster: cluster.yml, global-batch: 512, top: 1}
vary:
  together:
    cluster.network.fabric.topology: [ring, torus, fat-tree, dragonfly]
    cluster.network.fabric.bandwidth: [400 Gb/s, 400 Gb/s, 142.86 Gb/s, 110.34 Gb/s]
