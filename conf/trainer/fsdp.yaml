# @package _global_
# Weights, gradients and Adam's moments are sharded, and activations are recomputed.
trainer:
  accelerator: cuda
  devices: 8
  precision: auto # bfloat16, or float32 for a model that was saved in float16, such as Pythia
  strategy: fsdp
  gradient_checkpointing: true

regime:
  batch_size: 64 # over all devices
  micro_batch_size: 64
