# The paper's machine. Set trainer.devices to the number that you have.
accelerator: cuda
devices: 8
precision: 16-mixed
