/* A preemptive scheduler with fixed priorities, and with no inheritance. */
#include "scheduler.h"

#define CYCLE 100

struct task tasks[TASKS], *current, *bus_holder;
uint32_t ticks, cycle_began;
uint32_t interrupt_stack[INTERRUPT_STACK_WORDS] __attribute__((aligned(16)));
static uint32_t stacks[1920] __attribute__((aligned(16))), words_given, task_count;

void create(const char *name, void (*function)(void), int priority, uint32_t size) {
    struct task *task = &tasks[task_count];
    task->name = name, task->function = function, task->priority = priority;
    task->number = task_count++, task->stack = &stacks[words_given], task->size = size;
    for (uint32_t i = 0; i < size / 4; i++) stacks[words_given++] = kernel.task_paint;
    if (!function) return;
    kernel_create(task);
    kernel_save(task);
}

void start(void) {
    /* The top of this stack is in use. */
    for (int i = 0; i < INTERRUPT_STACK_WORDS - 24; i++) interrupt_stack[i] = kernel.interrupt_paint;
    create(kernel.idle_name, kernel.idle, 0, 512);
    create_tasks();
}

void sleep_until(uint32_t tick_of_cycle) {
    mask_interrupts();
    current->wakes_at = cycle_began + tick_of_cycle;
    if (current->wakes_at <= ticks) current->wakes_at += CYCLE;
    reschedule();
}

/* Nothing ever gives UPDATE_READY. */
void take(enum lock lock) {
    mask_interrupts();
    if (lock == BUS_LOCK && !bus_holder) bus_holder = current;
    else current->waits_for = lock;
    reschedule();
}

void give(enum lock lock) {
    mask_interrupts();
    bus_holder = NULL;
    EACH_TASK(task) if (task->waits_for == lock) bus_holder = task, task->waits_for = NO_LOCK;
    reschedule();
}

/* Tells whether a task has woken. */
int tick(void) {
    int has_woken = 0;
    if (++ticks == cycle_began + CYCLE) cycle_began = ticks;
    sample_adc();
    if (current) current->worked++;
    EACH_TASK(task) if (task->wakes_at == ticks) task->wakes_at = 0, has_woken = 1;
    return has_woken;
}

static struct task *most_urgent(void) {
    struct task *best = NULL;
    EACH_TASK(task) {
        int is_ready = task->function && !task->wakes_at && !task->waits_for;
        if (is_ready && (!best || task->priority > best->priority)) best = task;
    }
    return best;
}

void switch_tasks(struct context *context) {
    if (current) current->context = *context, kernel_save(current);
    while (!(current = most_urgent())) kernel_update(), wait_for_tick();
    current->runs++;
    kernel_update();
    *context = current->context;
}

void copy_name(char *to, const struct task *task) {
    for (const char *from = task->name; *from;) *to++ = *from++;
}

uint32_t *push(uint32_t *sp, const uint32_t *words, int count) {
    while (count--) *--sp = words[count];
    return sp;
}

/* The compiler calls this to copy a context. */
void *memcpy(void *to, const void *from, size_t size) {
    return push((uint32_t *)to + size / 4, from, size / 4);
}
