# Nodes of eight B200, for the study beside this file. The prices are examples.
version: 1
base: dgx-b200
prices:
  npu: 45000 USD
  switch: 700 USD per 400 Gb/s
  nic: 1500 USD per 400 Gb/s
  transceiver: 500 USD per 400 Gb/s
  cable: 60 USD
