runs:
  - --workload @/model.yml --cluster @/cluster.yml --tp 2 --pp 1 --output @/step
