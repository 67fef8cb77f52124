# Another name for megatron-deepspeed, as in vTrain's runs on many nodes.
version: 1
base: megatron-deepspeed
