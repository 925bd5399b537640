/* QEMU's virt board, at EL1. */
#include "shares.h"

__attribute__((aligned(16))) char stack[1 << 16];

void raise_exception(void) {
    __asm__ volatile("svc 0" ::: "x0", "x1", "x2", "x3", "x4", "x5", "memory", "cc");
}

__asm__(".text\n"
        ".global _start\n"
        ".type _start, function\n"
        "_start:\n"
        "  ldr x0, =stack + 65536\n"
        "  mov sp, x0\n"
        "  adr x0, handler - 0x200\n"
        "  msr vbar_el1, x0\n"
#ifdef BRIEF
        /* Sign return addresses. GDB could not read them. */
        "  mrs x0, sctlr_el1\n"
        "  orr x0, x0, 1 << 31\n"
        "  msr sctlr_el1, x0\n"
#endif
        "  bl work\n"
        ".size _start, . - _start\n"
        ".balign 0x800\n"
        ".skip 0x200\n"
        ".type handler, function\n"
        "handler:\n"
        "  .cfi_startproc\n"
        "  str x30, [sp, -16]!\n"
        "  .cfi_def_cfa_offset 16\n"
        "  .cfi_offset x30, -16\n"
        "  bl handle\n"
        "  ldr x30, [sp], 16\n"
        "  .cfi_def_cfa_offset 0\n"
        "  .cfi_restore x30\n"
        "  eret\n"
        "  .cfi_endproc\n"
        ".size handler, . - handler\n");
