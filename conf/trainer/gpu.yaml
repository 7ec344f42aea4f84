accelerator: cuda
devices: 1
precision: 16-mixed
strategy: ddp
gradient_checkpointing: false
