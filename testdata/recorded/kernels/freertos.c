/* The layout of FreeRTOS 11. */
#include "scheduler.h"

struct xLIST_ITEM {
    uint32_t xItemValue;
    struct xLIST_ITEM *pxNext, *pxPrevious;
    void *pvOwner;
    struct xLIST *pxContainer;
};
struct xLIST {
    uint32_t uxNumberOfItems, pxIndex;
    struct xMINI_LIST_ITEM { uint32_t xItemValue; struct xLIST_ITEM *pxNext, *pxPrevious; } xListEnd;
};
struct tskTaskControlBlock {
    uint32_t *pxTopOfStack;
    struct xLIST_ITEM xStateListItem, xEventListItem;
    uint32_t uxPriority, *pxStack;
    char pcTaskName[16];
    uint32_t *pxEndOfStack;
} blocks[TASKS], *pxCurrentTCB, *xIdleTaskHandles[1];
struct QueueDefinition {
    void *pcHead, *pcWriteTo;
    union { struct { void *xMutexHolder; uint32_t uxRecursiveCallCount; } xSemaphore; } u;
    struct xLIST xTasksWaitingToSend, xTasksWaitingToReceive;
    uint32_t others[4];
} queues[3], *bus_lock, *update_ready;

struct xLIST pxReadyTasksLists[PRIORITIES], xDelayedTaskList1, xSuspendedTaskList;
uint32_t uxCurrentNumberOfTasks;
struct { const char *pcQueueName; void *xHandle; } xQueueRegistry[2];

void prvIdleTask(void) { for (;;) __asm__("wfi"); }
void prvTaskExitError(void) { for (;;) {} }

#ifdef __riscv
const struct kernel kernel = {0xa5a5a5a5, 0xeeeeeeee, "IDLE", prvIdleTask};
uint32_t xCriticalNesting;
#else
const struct kernel kernel = {0xa5a5a5a5, 0, "IDLE", prvIdleTask};
#endif

void kernel_create(struct task *task) {
    struct tskTaskControlBlock *block = &blocks[task->number];
    copy_name(block->pcTaskName, task);
    block->uxPriority = task->priority, block->pxStack = task->stack;
    block->xStateListItem.pvOwner = block->xEventListItem.pvOwner = block;
    block->pxEndOfStack = task->stack + task->size / 4 - 2;
    first_context(task, block->pxEndOfStack, task->function, prvTaskExitError);
    uxCurrentNumberOfTasks++;
    xIdleTaskHandles[0] = blocks;
    /* Only the mutex is in the registry, and only the semaphore has storage. */
    xQueueRegistry[1].pcQueueName = "bus_lock";
    xQueueRegistry[1].xHandle = bus_lock = &queues[BUS_LOCK];
    queues[UPDATE_READY].pcHead = update_ready = &queues[UPDATE_READY];
}

void kernel_save(struct task *task) {
    const struct context *context = &task->context;
#if defined __riscv
    const uint32_t *x = context->x, pc_status_and_ra[] = {x[0], 0x1880, x[1]};
    uint32_t *sp = push(push(push((uint32_t *)x[2], &xCriticalNesting, 1), &x[5], 27), pc_status_and_ra, 3);
#elif defined PORT_m4f
    uint32_t *sp = push_r4_to_r11(push(below_floats(context), &context->exc_return, 1), context);
#else
    uint32_t *sp = push_r4_to_r11(below_floats(context), context);
#endif
#if defined PORT_m0 || defined PORT_m33
    *--sp = context->exc_return;
#endif
#ifdef PORT_m33
    *--sp = (uint32_t)task->stack; /* PSPLIM */
#endif
    blocks[task->number].pxTopOfStack = sp;
}

static void empty(struct xLIST *list) {
    list->uxNumberOfItems = 0, list->xListEnd.xItemValue = UINT32_MAX;
    list->xListEnd.pxNext = list->xListEnd.pxPrevious = (void *)&list->xListEnd;
}

static void append(struct xLIST *list, struct xLIST_ITEM *item) {
    item->pxNext = (void *)&list->xListEnd, item->pxPrevious = list->xListEnd.pxPrevious;
    item->pxPrevious->pxNext = item, list->xListEnd.pxPrevious = item;
    item->pxContainer = list, list->uxNumberOfItems++;
}

void kernel_update(void) {
    for (int i = 0; i < PRIORITIES; i++) empty(&pxReadyTasksLists[i]);
    for (int i = 0; i < 3; i++) empty(&queues[i].xTasksWaitingToSend), empty(&queues[i].xTasksWaitingToReceive);
    empty(&xDelayedTaskList1), empty(&xSuspendedTaskList);
    EACH_TASK(task) {
        struct xLIST_ITEM *state = &blocks[task->number].xStateListItem;
        struct xLIST_ITEM *event = &blocks[task->number].xEventListItem;
        event->pxContainer = NULL;
        if (task->wakes_at) state->xItemValue = task->wakes_at, append(&xDelayedTaskList1, state);
        else if (!task->waits_for) append(&pxReadyTasksLists[task->priority], state);
        else append(&xSuspendedTaskList, state), append(&queues[task->waits_for].xTasksWaitingToReceive, event);
    }
    bus_lock->u.xSemaphore.xMutexHolder = bus_holder ? &blocks[bus_holder->number] : NULL;
    pxCurrentTCB = &blocks[current->number];
}
