/* QEMU's virt board, at EL1, with a GICv2 and the virtual timer. */
#include "states.h"

#define DISTRIBUTOR(offset) (*(volatile unsigned *)(0x8000000UL + (offset)))
#define INTERFACE(offset) (*(volatile unsigned *)(0x8010000UL + (offset)))

/* 50 ms. */
enum { TICK = 3125000, TIMER_INTERRUPT = 27 };

__attribute__((aligned(16))) char stack[1 << 16];

static unsigned long now(void) {
    unsigned long count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

unsigned elapsed(void) {
    return now() % TICK / (TICK / 100);
}

void call_kernel(void) {
    __asm__ volatile("svc 0" ::: "memory");
}

void rest(void) {
    __asm__ volatile("wfi");
}

void acknowledge(void) {
    unsigned interrupt = INTERFACE(0xc);
    __asm__ volatile("msr cntv_cval_el0, %0" ::"r"((now() / TICK + 1) * TICK));
    on_tick();
    INTERFACE(0x10) = interrupt;
}

void start(void) {
    DISTRIBUTOR(0) = INTERFACE(0) = 1;
    DISTRIBUTOR(0x100) = 1 << TIMER_INTERRUPT;
    INTERFACE(4) = 0xff;
    __asm__ volatile("msr cntv_ctl_el0, %0; msr daifclr, 2" ::"r"(1UL));
    work();
}

/* The C code is small enough to use no more than the registers that a handler saves. */
__asm__(".macro handler name, callee\n"
        ".type \\name, function\n"
        "\\name:\n"
        "  .cfi_startproc\n"
        "  stp x0, x30, [sp, -64]!\n"
        "  .cfi_def_cfa_offset 64\n"
        "  .cfi_offset x30, -56\n"
        "  stp x1, x2, [sp, 16]; stp x3, x4, [sp, 32]; stp x5, x6, [sp, 48]\n"
        "  bl \\callee\n"
        "  ldp x1, x2, [sp, 16]; ldp x3, x4, [sp, 32]; ldp x5, x6, [sp, 48]\n"
        "  ldp x0, x30, [sp], 64\n"
        "  .cfi_def_cfa_offset 0\n"
        "  .cfi_restore x30\n"
        "  eret\n"
        "  .cfi_endproc\n"
        ".size \\name, . - \\name\n"
        ".endm\n"
        ".text\n"
        ".global _start\n"
        ".type _start, function\n"
        "_start:\n"
        "  ldr x0, =stack + 65536\n"
        "  mov sp, x0\n"
        "  adr x0, supervisor - 0x200\n"
        "  msr vbar_el1, x0\n"
        "  bl start\n"
        ".size _start, . - _start\n"
        ".balign 0x800\n"
        ".skip 0x200\n"
        "handler supervisor, on_call\n"
        ".balign 0x80\n"
        "handler timer, acknowledge\n");
