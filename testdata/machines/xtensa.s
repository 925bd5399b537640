    .text
    .align 4
    .globl _start
    .type _start, @function
_start:
    movi a2, 10
1:  addi a2, a2, -1
    bnez a2, 1b
    call0 far
    ret
    .size _start, . - _start
    .section .far, "ax"
    .align 4
    .type far, @function
far:
    rsil a2, 0
    j far
    .size far, . - far
