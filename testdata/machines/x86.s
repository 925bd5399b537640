# Instructions that capstone does not know or mistakes, each before one that it would then lose.
    .globl _start
    .type _start, @function
_start:
    {vex} vpdpwssd 0x7f(%rax,%rbx,2), %ymm4, %ymm5
    push %rbp
    vaddph %zmm1, %zmm2, %zmm3
    call _start
    cldemote (%rax)
    movabs $0xe8e8e8e8e8e8e8e8, %rax
    stui
    testb $1, (%rax)
    notb (%rax)
    jne _start
    call *%rax
    ret
    .size _start, . - _start
