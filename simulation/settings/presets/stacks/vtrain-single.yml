# Another name for megatron-deepspeed, as in vTrain's runs on one node.
version: 1
base: megatron-deepspeed
