accelerator: cuda
devices: 1
precision: 16-mixed
