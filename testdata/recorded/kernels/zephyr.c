/* The layout of Zephyr 4.3, less what no debugger reads. The smaller priority runs first. */
#include "scheduler.h"

enum { PENDING = 2, SLEEPING = 4, QUEUED = 0x80 };

struct _dnode { struct _dnode *next, *prev; };
struct k_thread {
    struct _thread_base {
        struct _dnode qnode_dlist, *pended_on;
        uint8_t user_options, thread_state;
        int8_t prio;
        struct _timeout { struct _dnode node; } timeout;
    } base;
#ifdef __riscv
    struct _callee_saved { uint32_t sp, ra, s0, s1, s2_to_s11[10]; } callee_saved;
#else
    struct _callee_saved { uint32_t v1_to_v8[8], *psp; } callee_saved;
#endif
#ifndef PORT_unlisted
    struct k_thread *next_thread;
#endif
    char name[32];
    struct _thread_stack_info { uint32_t *start, size; } stack_info;
#ifdef __ARM_FP
    struct _thread_arch { uint32_t basepri; uint8_t mode_bits, mode_exc_return; } arch;
#endif
} idle_thread, logger, control, watchdog, updater, parser, blinker;
struct z_kernel {
    struct _cpu { uint32_t nested, irq_stack; struct k_thread *current, *idle_thread; uint8_t id; } cpus[1];
    uint32_t ready_q[3];
#ifndef PORT_unlisted
    struct k_thread *threads;
#endif
} _kernel;
struct k_mutex { struct _dnode wait_q; struct k_thread *owner; uint32_t lock_count; } bus_lock;
struct k_sem { struct _dnode wait_q; uint32_t count, limit; } update_ready;
struct _dnode timeout_list;

/* radio is no variable of its own. */
uint32_t heap[64];
static struct k_thread *const blocks[TASKS] = {
    &idle_thread, &logger, (void *)heap, &control, &watchdog, &updater, &parser, &blinker};

#ifndef PORT_unlisted
#define AT(member) offsetof(struct k_thread, member)
const size_t _kernel_thread_info_offsets[] = {
    1, offsetof(struct _cpu, current), offsetof(struct z_kernel, threads), -1, AT(next_thread),
    AT(base.thread_state), AT(base.user_options), AT(base.prio),
#if defined __riscv
    AT(callee_saved.sp), AT(name), sizeof(struct k_thread), -1, -1, -1, -1};
#elif defined __ARM_FP
    AT(callee_saved.psp), AT(name), AT(arch), -1, -1, offsetof(struct _thread_arch, mode_exc_return), -1};
#else
    AT(callee_saved.psp), AT(name), sizeof(struct k_thread), -1, -1, -1, -1};
#endif
#endif

void idle(void) { for (;;) __asm__("wfi"); }
void z_thread_entry(void) { current->function(); }

const struct kernel kernel = {0xaaaaaaaa, 0xaaaaaaaa, "idle", idle};

void kernel_create(struct task *task) {
    struct k_thread *block = blocks[task->number];
    copy_name(block->name, task);
    block->base.prio = 3 - task->priority;
    block->stack_info.start = task->stack, block->stack_info.size = task->size;
    first_context(task, task->stack + task->size / 4, z_thread_entry, NULL);
    _kernel.cpus[0].idle_thread = &idle_thread, update_ready.limit = 1;
#ifndef PORT_unlisted
    block->next_thread = _kernel.threads, _kernel.threads = block;
#endif
}

void kernel_save(struct task *task) {
    struct _callee_saved *saved = &blocks[task->number]->callee_saved;
#ifdef __riscv
    const uint32_t *x = task->context.x;
    saved->sp = x[2], saved->ra = x[0], saved->s0 = x[8], saved->s1 = x[9];
    push(saved->s2_to_s11 + 10, &x[18], 10);
#else
    push_r4_to_r11(saved->v1_to_v8 + 8, &task->context);
    saved->psp = task->context.frame;
#endif
#ifdef __ARM_FP
    blocks[task->number]->arch.mode_exc_return = task->context.exc_return;
#endif
}

void kernel_update(void) {
    struct _dnode *const queues[] = {NULL, &bus_lock.wait_q, &update_ready.wait_q};
    EACH_TASK(task) {
        struct _thread_base *base = &blocks[task->number]->base;
        base->thread_state = task->wakes_at ? SLEEPING : task->waits_for ? PENDING : QUEUED;
        base->pended_on = queues[task->waits_for];
        base->timeout.node.next = task->wakes_at ? &timeout_list : NULL;
    }
    bus_lock.owner = bus_holder ? blocks[bus_holder->number] : NULL;
    bus_lock.lock_count = bus_holder != NULL;
    _kernel.cpus[0].current = blocks[current->number];
}
