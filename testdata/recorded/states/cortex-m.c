/* QEMU's mps2-an386. With THREADX it keeps its thread, and sleeps, as that kernel does. */
#include "states.h"

#define REGISTER(address) (*(volatile unsigned *)(address))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
#define INTERRUPT_CONTROL REGISTER(0xe000ed04)
#define SYSTEM_PRIORITIES REGISTER(0xe000ed20)

/* 50 ms. */
enum { TICK = 1250000 };

unsigned elapsed(void) {
    return (TICK - SYSTICK_VALUE) / (TICK / 100) % 100;
}

void call_kernel(void) {
    __asm__ volatile("svc 0" ::: "memory");
}

static void timer(void) {
    on_tick();
}

static void supervisor(void) {
    on_call();
}

#ifdef THREADX
struct TX_THREAD_STRUCT {
    unsigned tx_thread_id;
    const char *tx_thread_name;
} thread, *volatile _tx_thread_current_ptr;

static void scheduler(void) {
    _tx_thread_current_ptr = 0;
    __asm__ volatile("wfi");
    _tx_thread_current_ptr = &thread;
}

void rest(void) {
    INTERRUPT_CONTROL = 1 << 28;
    __asm__ volatile("dsb; isb");
}
#else
static void scheduler(void) {}

void rest(void) {
    __asm__ volatile("wfi");
}
#endif

void reset_handler(void) {
#ifdef THREADX
    thread = (struct TX_THREAD_STRUCT){1, "control"};
    _tx_thread_current_ptr = &thread;
    __asm__ volatile("mov r0, sp; msr psp, r0; mov r1, #2; msr control, r1; isb\n"
                     "sub r0, #0x8000; msr msp, r0" ::: "r0", "r1");
#endif
    SYSTEM_PRIORITIES = 0x40ff0000;
    SYSTICK_RELOAD = TICK;
    SYSTICK_CONTROL = 7;
    work();
}

extern char _stack_top[];

__attribute__((section(".vectors"), used)) static void *const vectors[16] = {
    _stack_top, reset_handler, [11] = supervisor, [14] = scheduler, [15] = timer,
};
