/* QEMU's virt board, in machine mode. */
#include "shares.h"

__attribute__((aligned(16))) char stack[1 << 16];

void raise_exception(void) {
    __asm__ volatile("ecall" ::: "memory");
}

__attribute__((interrupt("machine"), aligned(4))) void handler(void) {
    handle();
    __asm__ volatile("csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0" ::: "t0");
}

__asm__(".section .init, \"ax\"\n"
        ".global _start\n"
        "_start:\n"
        "  la sp, stack + 65536\n"
        "  la t0, handler\n"
        "  csrw mtvec, t0\n"
        "  call work\n"
        ".text\n");
