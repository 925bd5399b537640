/* QEMU's virt board. Tasks run in machine mode, and any trap may switch them. */
#include "scheduler.h"

#define TIME (*(volatile uint64_t *)0x200bff8)
#define ALARM (*(volatile uint64_t *)0x2004000)
#define FROM_X3 ".irp n,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"

void first_context(struct task *task, uint32_t *sp, void (*entry)(void), void (*exit)(void)) {
    uint32_t *x = task->context.x;
    x[0] = (uint32_t)entry, x[1] = (uint32_t)exit, x[2] = (uint32_t)sp & ~15;
}

void mask_interrupts(void) { __asm__ volatile("csrci mstatus, 8" ::: "memory"); }

/* ThreadX and Zephyr switch by a call, so the task goes on where this returns. */
__attribute__((naked)) void yield(void) { __asm__("ecall"); }
void reschedule(void) { yield(); }

void wait_for_tick(void) {
    __asm__ volatile("wfi");
    ALARM = TIME + 10000;
    tick();
}

void handle_trap(struct context *context, int cause) {
    if (cause >= 0) context->x[0] = context->x[1];
    else ALARM = TIME + 10000;
    if (cause >= 0 || tick()) switch_tasks(context);
}

__attribute__((naked, aligned(4))) void trap_entry(void) {
    __asm__("csrrw sp, mscratch, sp; addi sp, sp, -128; sw ra, 4(sp)\n"
            FROM_X3 "sw x\\n, 4*\\n(sp)\n.endr\n"
            "csrr t0, mepc; sw t0, 0(sp); csrr t0, mscratch; sw t0, 8(sp)\n"
            "mv a0, sp; csrr a1, mcause; call handle_trap\n"
            "lw t0, 0(sp); csrw mepc, t0; addi t0, sp, 128; csrw mscratch, t0\n"
            "li t0, 0x1880; csrw mstatus, t0; lw ra, 4(sp)\n"
            FROM_X3 "lw x\\n, 4*\\n(sp)\n.endr\n"
            "lw sp, 8(sp); mret");
}

__attribute__((naked, section(".init"))) void _start(void) {
    __asm__("la sp, %0; csrw mscratch, sp; la t0, trap_entry; csrw mtvec, t0\n"
            "call start; li t0, 0x80; csrw mie, t0; ecall"
            ::"i"(interrupt_stack + INTERRUPT_STACK_WORDS));
}
