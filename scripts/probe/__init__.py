"""A simulated CMSIS-DAP probe and Cortex-M debug port before QEMU, for real GDB servers to drive."""
