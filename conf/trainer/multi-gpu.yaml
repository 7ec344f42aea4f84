# @package _global_
# The paper's machine. Set trainer.devices to the number that you have.
trainer:
  accelerator: cuda
  devices: 8
  precision: auto # 16-mixed for Pythia, or float32 if it is sharded
  strategy: auto # ddp, or fsdp for a cell that would not fit a device
  gradient_checkpointing: false

regime:
  batch_size: 64 # over all devices
  micro_batch_size: 64
