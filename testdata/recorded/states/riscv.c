/* QEMU's virt board, in machine mode. One handler takes the timer's interrupt and the system call. */
#include "states.h"

#define TIME (*(volatile unsigned *)0x200bff8)
#define DEADLINE (*(volatile unsigned long long *)0x2004000)

/* 50 ms. */
enum { TICK = 500000 };

__attribute__((aligned(16))) char stack[1 << 16];

unsigned elapsed(void) {
    return TIME % TICK / (TICK / 100);
}

void call_kernel(void) {
    __asm__ volatile("ecall" ::: "memory");
}

void rest(void) {
    __asm__ volatile("wfi");
}

__attribute__((interrupt("machine"), aligned(4))) void timer(void) {
    int cause;
    __asm__ volatile("csrr %0, mcause" : "=r"(cause));
    if (cause < 0) {
        DEADLINE = (TIME / TICK + 1) * TICK;
        on_tick();
    } else {
        on_call();
        __asm__ volatile("csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0" ::: "t0");
    }
}

__asm__(".section .init, \"ax\"\n"
        ".global _start\n"
        "_start:\n"
        "  la sp, stack + 65536\n"
        "  la t0, timer\n"
        "  csrw mtvec, t0\n"
        "  li t0, 0x80\n"
        "  csrs mie, t0\n"
        "  csrsi mstatus, 8\n"
        "  call work\n"
        ".text\n");
