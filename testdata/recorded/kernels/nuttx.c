/* The layout of NuttX 12.9. */
#include "scheduler.h"

enum { READY = 2, RUNNING = 3, ON_SEMAPHORE = 5, ON_SIGNAL = 6 };
#define SLOTS 16
#define PID(task) (3 * (task)->number)

struct tcb_s {
    uint32_t from_0[12];
    int32_t pid;
    uint8_t sched_priority, from_53[11], task_state;
    uint32_t from_68[8], adj_stack_size, *stack_alloc_ptr, *stack_base_ptr;
    void *waitobj, *from_116[10];
    struct xcptcontext { uint32_t *saved_regs, *regs; } xcp;
    char name[32];
} blocks[TASKS], *slots[SLOTS], **g_pidhash, *g_running_tasks[1];
int g_npidhash;
struct sem_s { int32_t semcount; uint8_t flags; void *waitlist[2]; } update_ready;
struct mutex_s { struct sem_s sem; int32_t holder; } bus_lock;

#ifndef __riscv
/* Where r0 to r15 and xPSR are in a context. */
static const uint16_t g_reg_offs[] = {48, 52, 56, 60, 8, 12, 16, 20, 24, 28, 32, 36, 64, 0, 68, 72, 76};
#define AT(member) offsetof(struct tcb_s, member)
const struct { uint16_t offsets[7], regs_num; const uint16_t *reg_off, *padding; } g_tcbinfo = {
    {AT(pid), AT(task_state), AT(sched_priority), AT(name), AT(stack_base_ptr), AT(adj_stack_size), AT(xcp.regs)},
    17, g_reg_offs, NULL};
#endif

void up_idle(void) { for (;;) __asm__("wfi"); }
void nxtask_start(void) { current->function(); }

const struct kernel kernel = {0xdeadbeef, 0xdeadbeef, "Idle_Task", up_idle};

void kernel_create(struct task *task) {
    struct tcb_s *block = &blocks[task->number];
    copy_name(block->name, task);
    block->pid = PID(task), block->sched_priority = 40 * task->priority;
    block->stack_base_ptr = task->stack, block->adj_stack_size = task->size;
    first_context(task, task->stack + task->size / 4, nxtask_start, NULL);
    slots[block->pid % SLOTS] = block, g_pidhash = slots, g_npidhash = SLOTS;
    bus_lock.sem.flags = 4; /* It is a mutex. */
}

void kernel_save(struct task *task) {
    const struct context *context = &task->context;
#ifdef __riscv
    uint32_t *sp = push((uint32_t *)context->x[2] - 1, context->x, 32);
#else
    const uint32_t control_and_return[] = {2, context->exc_return};
    const uint32_t sp_and_mask[] = {(uint32_t)(context->frame + 8), 0};
    uint32_t *sp = push(push_r4_to_r11(push(context->frame, control_and_return, 2), context), sp_and_mask, 2);
#endif
    blocks[task->number].xcp.regs = sp;
}

void kernel_update(void) {
    struct sem_s *const semaphores[] = {NULL, &bus_lock.sem, &update_ready};
    EACH_TASK(task) {
        blocks[task->number].task_state = task->wakes_at ? ON_SIGNAL : task->waits_for ? ON_SEMAPHORE : READY;
        blocks[task->number].waitobj = semaphores[task->waits_for];
    }
    bus_lock.holder = bus_holder ? PID(bus_holder) : -1;
    g_running_tasks[0] = &blocks[current->number];
    g_running_tasks[0]->task_state = RUNNING, g_running_tasks[0]->xcp.regs = NULL;
}
