# @package _global_
# The paper's machine. Set trainer.devices to the number that you have.
trainer:
  accelerator: cuda
  devices: 8
  precision: 16-mixed
  strategy: ddp
  gradient_checkpointing: false

regime:
  batch_size: 64 # over all devices
  micro_batch_size: 64
