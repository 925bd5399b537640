@ Cortex-M55. Capstone would take most of these for instructions of older processors.
    .syntax unified
    .thumb
    .globl _start
    .type _start, %function
_start:
    wlstp.32 lr, r2, 2f
1:  vldrw.u32 q0, [r0], #16
    vadd.i32 q0, q0, q1
    vmlava.u32 r4, q0, q0
    letp lr, 1b
2:  csel r0, r1, r2, lt
    cmp r0, #0
    ite gt
    lsllgt r0, r1, #3
    movle r0, #1
    vadd.f32 s0, s1, s2
    bl _start
    .size _start, . - _start
