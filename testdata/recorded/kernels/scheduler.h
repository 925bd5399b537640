/* The scheduler keeps its own records. A kernel's file copies them into that kernel's structures. */
#include <stddef.h>
#include <stdint.h>

#define TASKS 8 /* The first is the idle task. */
#define PRIORITIES 6
#define INTERRUPT_STACK_WORDS 128
#define EACH_TASK(task) for (struct task *task = tasks; task < tasks + TASKS; task++)

enum lock { NO_LOCK, BUS_LOCK, UPDATE_READY };

#ifdef __riscv
struct context { uint32_t x[32]; }; /* The program counter is in the place of x0. */
#else
struct context { uint32_t r8_to_r11[4], *frame, r4_to_r7[4], exc_return; };
#endif

struct task {
    const char *name;
    void (*function)(void);
    int number, priority; /* The greater priority runs first. */
    uint32_t *stack, size;
    volatile uint32_t worked;
    uint32_t runs, wakes_at; /* It is asleep unless wakes_at is 0. */
    enum lock waits_for;
    struct context context;
};

/* scheduler.c */
extern struct task tasks[TASKS], *current, *bus_holder;
extern uint32_t interrupt_stack[INTERRUPT_STACK_WORDS];
void create(const char *name, void (*function)(void), int priority, uint32_t size);
void sleep_until(uint32_t tick_of_cycle);
void take(enum lock);
void give(enum lock);
void start(void);
int tick(void);
void switch_tasks(struct context *);
void copy_name(char *to, const struct task *);
uint32_t *push(uint32_t *sp, const uint32_t *words, int count);

/* app.c */
void create_tasks(void);
void sample_adc(void);

/* The machine's file */
void first_context(struct task *, uint32_t *sp, void (*entry)(void), void (*exit)(void));
void mask_interrupts(void);
void reschedule(void); /* This unmasks them. */
void wait_for_tick(void);
uint32_t *push_r4_to_r11(uint32_t *sp, const struct context *);
uint32_t *below_floats(const struct context *);

/* The kernel's file. A paint of 0 is none, and so is an idle task without a function. */
extern const struct kernel {
    uint32_t task_paint, interrupt_paint;
    const char *idle_name;
    void (*idle)(void);
} kernel;
void kernel_create(struct task *);
void kernel_save(struct task *);
void kernel_update(void);

/* Only the frame pointer leads out of a frame of unknown size, so its stack is whole only if the
   saved registers were read in the right order. The image of the docs does without. */
#ifdef PORT_freertos
#define GROW_FRAME
#else
#define GROW_FRAME *(volatile char *)__builtin_alloca(current->number) = 0;
#endif
