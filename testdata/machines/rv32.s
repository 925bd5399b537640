# Calls between the two ends of the address space, and instructions that capstone does not know.
    .globl _start
    .type _start, @function
_start:
    sh3add a0, a1, a0
    call low
    jal near
    clz a0, a0
near:
    beqz a0, _start
    ret
    .size _start, . - _start
    .section .low, "ax"
    .type low, @function
low:
    tail _start
    .size low, . - low
