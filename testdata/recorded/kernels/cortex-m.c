/* Tasks run on the process stack, and PendSV switches them. An M0 has all these instructions. */
#include "scheduler.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define WITHOUT_FLOATS 0x10

/* For snapshot.py, since QEMU does not give psp. */
uint32_t *interrupted_frame;

void first_context(struct task *task, uint32_t *sp, void (*entry)(void), void (*exit)(void)) {
    task->context.exc_return = 0xfffffffd;
#ifdef __ARM_FP
    /* Every other task uses the FPU. */
    if (task->number % 2) sp -= 18, task->context.exc_return &= ~WITHOUT_FLOATS;
#endif
    sp -= 8;
    sp[5] = (uint32_t)exit, sp[6] = (uint32_t)entry & ~1, sp[7] = 1 << 24;
    task->context.frame = sp;
}

uint32_t *push_r4_to_r11(uint32_t *sp, const struct context *context) {
    return push(push(sp, context->r8_to_r11, 4), context->r4_to_r7, 4);
}

/* Leaves room for s16 to s31, which no task changes. */
uint32_t *below_floats(const struct context *context) {
    return context->frame - (context->exc_return & WITHOUT_FLOATS ? 0 : 16);
}

void mask_interrupts(void) { __asm__ volatile("cpsid i" ::: "memory"); }

void reschedule(void) {
    REGISTER(0xe000ed04) = 1 << 28;
    __asm__ volatile("cpsie i; isb" ::: "memory");
}

void wait_for_tick(void) { __asm__ volatile("wfi; cpsie i; isb; cpsid i" ::: "memory"); }

__attribute__((naked)) void PendSV_Handler(void) {
    __asm__("push {r4-r7, lr}\n"
            ".cfi_def_cfa_offset 20; .cfi_offset lr, -4; .cfi_offset r7, -8\n"
            "mov r0, r8; mov r1, r9; mov r2, r10; mov r3, r11; mrs r4, psp; push {r0-r4}\n"
            ".cfi_def_cfa_offset 40\n"
            "cpsid i; mov r0, sp; bl switch_tasks; pop {r0-r4}\n"
            ".cfi_def_cfa_offset 20\n"
            "mov r8, r0; mov r9, r1; mov r10, r2; mov r11, r3; msr psp, r4\n"
            "cpsie i; pop {r4-r7, pc}");
}

void SysTick_Handler(void) {
    __asm__ volatile("mrs %0, psp" : "=r"(interrupted_frame));
    if (tick()) reschedule();
}

void Reset_Handler(void) {
#ifdef __ARM_FP
    REGISTER(0xe000ed88) = 0xf << 20; /* The FPU is on, */
    REGISTER(0xe000ef34) = 1u << 31;  /* and is not saved lazily. */
#endif
    start();
    REGISTER(0xe000ed20) = 0xff << 16; /* PendSV is the least urgent. */
    REGISTER(0xe000e014) = 25000 - 1;  /* 1000 Hz */
    REGISTER(0xe000e010) = 7;
    reschedule();
}

__attribute__((section(".vectors"), used)) static void *const vectors[16] = {
    interrupt_stack + INTERRUPT_STACK_WORDS, Reset_Handler, [14] = PendSV_Handler, SysTick_Handler};
