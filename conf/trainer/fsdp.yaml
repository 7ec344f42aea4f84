# @package _global_
# For 1.4B on 40 GB cards: weights, gradients and Adam's moments are sharded, and activations are recomputed.
trainer:
  accelerator: cuda
  devices: 8
  precision: bf16-mixed # Lightning has no loss scaling for this strategy
  strategy: fsdp
  gradient_checkpointing: true

regime:
  batch_size: 64 # over all devices
  micro_batch_size: 64
