runs:
  - "@/flows.csv --cluster @/cluster.yml --npus 8 --backend packet"
notes:
  time_ns: When the last byte of the last flow arrives
