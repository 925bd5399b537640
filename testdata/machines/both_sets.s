@ ARM code, a literal and Thumb code, for each of the two big-endian forms.
    .syntax unified
    .arm
    .globl _start
    .type _start, %function
_start:
    ldr r0, =0x11223344
    blx narrow
    bne _start
    mov lr, pc
    bx r0
    .ltorg
    .size _start, . - _start
    .thumb
    .type narrow, %function
narrow:
    cbz r0, 1f
    add.w r0, r0, #256
    blx _start
1:  bx lr
    .size narrow, . - narrow
