/* QEMU's mps2-an386, a Cortex-M4. Exceptions come with and without the FPU's registers, in turn. */
#include "shares.h"

#define CPACR (*(volatile unsigned *)0xe000ed88)

void raise_exception(void) {
    static unsigned turn;
    if (turn++ % 2) __asm__ volatile("vmov s0, r0");
    else __asm__ volatile("mrs r0, control; bic r0, #4; msr control, r0; isb" ::: "r0");
    __asm__ volatile("svc 0" ::: "memory");
}

static void handler(void) {
    handle();
}

void reset_handler(void) {
    CPACR = 0xf << 20;
#ifdef PROCESS_STACK
    __asm__ volatile("mov r0, sp; msr psp, r0; mov r1, #2; msr control, r1; isb\n"
                     "sub r0, #0x8000; msr msp, r0" ::: "r0", "r1");
#endif
    work();
}

extern char _stack_top[];

__attribute__((section(".vectors"), used)) static void *const vectors[16] = {
    _stack_top,
    reset_handler,
    [11] = handler,
};
