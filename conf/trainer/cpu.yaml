accelerator: cpu
devices: 1
precision: 32-true
strategy: ddp
gradient_checkpointing: false
