# One GPU in mixed precision if there is one, and otherwise the CPU: in float32, or for lora in bfloat16 where that is faster.
accelerator: auto
devices: 1
precision: auto
strategy: ddp
gradient_checkpointing: false
