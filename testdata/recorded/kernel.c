/* A cooperative kernel for a Cortex-M3. All tasks use the main stack pointer. */
#include "kernel.h"

#define TASKS 3
#define STACK_WORDS 256
#define SYSTICK ((volatile uint32_t *)0xe000e010)

struct tskTaskControlBlock *volatile pxCurrentTCB;
volatile uint32_t xTickCount;

static struct tskTaskControlBlock tasks[TASKS];
static uint32_t stacks[TASKS][STACK_WORDS] __attribute__((aligned(8)));
static int task_count;

__attribute__((naked)) static void switch_stacks(uint32_t **from, uint32_t *to) {
    __asm__("push {r4-r11, lr}\n"
            ".cfi_def_cfa_offset 36\n"
            ".cfi_offset lr, -4\n"
            "str sp, [r0]\n"
            "mov sp, r1\n"
            "pop {r4-r11, pc}");
}

static void task_returned(void) {
    for (;;) {}
}

/* A new task starts here, with its function in r4. */
__attribute__((naked)) static void enter_task(void) {
    __asm__("mov lr, r5\n"
            "bx r4");
}

void start_task(const char *name, void (*function)(void)) {
    struct tskTaskControlBlock *task = &tasks[task_count];
    for (int i = 0; name[i]; i++) task->pcTaskName[i] = name[i];
    task->stack = &stacks[task_count++][STACK_WORDS - 9];
    task->stack[0] = (uint32_t)function;
    task->stack[1] = (uint32_t)task_returned;
    task->stack[8] = (uint32_t)enter_task;
}

/* The first task that is awake runs. The last one never sleeps. */
static void schedule(uint32_t **from) {
    struct tskTaskControlBlock *next = tasks;
    while (next->wakes_at > xTickCount) next++;
    if (next == pxCurrentTCB) return;
    pxCurrentTCB = next;
    switch_stacks(from, next->stack);
}

void sleep_for(uint32_t ticks) {
    pxCurrentTCB->wakes_at = xTickCount + ticks;
    schedule(&pxCurrentTCB->stack);
}

static void idle_task(void) {
    for (;;) {
        for (uint32_t tick = xTickCount; tick == xTickCount;) {}
        sleep_for(0);
    }
}

static void systick_handler(void) {
    xTickCount++;
    sample_sensor();
}

void reset_handler(void) {
    uint32_t *unused;
    main();
    start_task("IDLE", idle_task);
    SYSTICK[1] = 2500000 - 1; /* 10 Hz */
    SYSTICK[0] = 7;
    schedule(&unused);
}

extern char _stack_top[];

__attribute__((section(".vectors"), used)) static void *const vectors[16] = {
    _stack_top,
    reset_handler,
    [15] = systick_handler,
};
