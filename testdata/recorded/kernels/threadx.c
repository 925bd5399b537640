/* The layout of ThreadX 6.4. It has no idle thread, and the smaller priority runs first. */
#include "scheduler.h"

enum { READY = 0, SLEEP = 4, ON_SEMAPHORE = 6, ON_MUTEX = 13 };

struct TX_THREAD_STRUCT {
    uint32_t tx_thread_id, tx_thread_run_count, *tx_thread_stack_ptr, *tx_thread_stack_start;
    uint32_t tx_thread_stack_end, tx_thread_stack_size, from_24[4];
    const char *tx_thread_name;
    uint32_t tx_thread_priority, tx_thread_state, from_52[14];
    void *tx_thread_suspend_control_block, *from_112[6];
    struct TX_THREAD_STRUCT *tx_thread_created_next;
} blocks[TASKS], *_tx_thread_current_ptr, *_tx_thread_created_ptr;
struct TX_MUTEX_STRUCT {
    uint32_t tx_mutex_id;
    const char *tx_mutex_name;
    uint32_t tx_mutex_ownership_count;
    struct TX_THREAD_STRUCT *tx_mutex_owner;
} bus_mutex;
struct TX_SEMAPHORE_STRUCT {
    uint32_t tx_semaphore_id;
    const char *tx_semaphore_name;
    uint32_t tx_semaphore_count;
    struct TX_THREAD_STRUCT *tx_semaphore_suspension_list;
} update_semaphore;

const struct kernel kernel = {0xefefefef, 0, NULL, NULL};

void _tx_thread_shell_entry(void) { current->function(); }

void kernel_create(struct task *task) {
    struct TX_THREAD_STRUCT *block = &blocks[task->number];
    block->tx_thread_id = 0x54485244, block->tx_thread_name = task->name;
    block->tx_thread_priority = PRIORITIES - task->priority;
    block->tx_thread_stack_start = task->stack, block->tx_thread_stack_size = task->size;
    block[-1].tx_thread_created_next = block;
    block->tx_thread_created_next = _tx_thread_created_ptr = &blocks[1];
    first_context(task, task->stack + task->size / 4 - 2, _tx_thread_shell_entry, (void *)-1);
    bus_mutex.tx_mutex_id = 0x4d555445, bus_mutex.tx_mutex_name = "bus_lock";
    update_semaphore.tx_semaphore_id = 0x53454d41, update_semaphore.tx_semaphore_name = "update_ready";
}

void kernel_save(struct task *task) {
    const struct context *context = &task->context;
#ifdef __riscv
    /* A thread that gave up the core saves less than one that was interrupted. */
    const uint32_t *x = context->x, was_interrupted = !task->wakes_at && !task->waits_for;
    uint32_t *sp = (uint32_t *)x[2] - (was_interrupted ? 32 : 16);
    sp[0] = was_interrupted, sp[11] = x[9], sp[12] = x[8];
    for (int i = 1; i <= 10; i++) sp[i] = x[28 - i];
    if (was_interrupted) sp[19] = x[5], sp[28] = x[1], sp[30] = x[0];
    else sp[13] = x[0];
#else
#ifdef PORT_m0
    uint32_t *sp = push(push(context->frame, context->r4_to_r7, 4), context->r8_to_r11, 4);
#else
    uint32_t *sp = push_r4_to_r11(context->frame, context);
#endif
    sp -= context->frame - below_floats(context);
    *--sp = context->exc_return;
#endif
    blocks[task->number].tx_thread_stack_ptr = sp;
}

void kernel_update(void) {
    EACH_TASK(task) {
        struct TX_THREAD_STRUCT *block = &blocks[task->number];
        block->tx_thread_run_count = task->runs;
        block->tx_thread_state = task->wakes_at ? SLEEP : READY;
        /* The pointer to the object stays when the wait is over. */
        if (task->waits_for == BUS_LOCK) {
            block->tx_thread_state = ON_MUTEX, block->tx_thread_suspend_control_block = &bus_mutex;
        } else if (task->waits_for) {
            block->tx_thread_state = ON_SEMAPHORE, block->tx_thread_suspend_control_block = &update_semaphore;
            update_semaphore.tx_semaphore_suspension_list = block;
        }
    }
    bus_mutex.tx_mutex_ownership_count = bus_holder != NULL;
    bus_mutex.tx_mutex_owner = bus_holder ? &blocks[bus_holder->number] : NULL;
    _tx_thread_current_ptr = current ? &blocks[current->number] : NULL;
}
