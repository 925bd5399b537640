/* QEMU's mps2-an386. Each PERIOD, in milliseconds, gives 10% to decode and 20% to checksum in the
   task radio, 45% to format in the task logger, and 25% to sleep. Tasks are kept as FreeRTOS does. */
#define REGISTER(address) (*(volatile unsigned *)(address))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
#define INTERRUPT_CONTROL REGISTER(0xe000ed04)
#define CYCLES REGISTER(0x40028018)

enum { PERCENT = 250 * PERIOD, TICK_IS_PENDING = 1 << 26, CLEAR_PENDING_TICK = 1 << 25 };

#define SPIN(percent) for (unsigned start = CYCLES; CYCLES - start < (percent) * PERCENT;)

struct tskTaskControlBlock {
    char pcTaskName[8];
} __attribute__((aligned(4)));

static const struct tskTaskControlBlock radio = {"radio"}, logger = {"logger"}, idle = {"IDLE"};
const struct tskTaskControlBlock *volatile pxCurrentTCB;

static inline __attribute__((always_inline)) void checksum(void) {
    SPIN(20) {}
}

static void decode(void) {
    SPIN(10) {}
    checksum();
}

static void format(void) {
    SPIN(45) {}
}

/* A tick that is masked ends the sleep all the same. */
static void rest(void) {
    SYSTICK_VALUE = 0;
    INTERRUPT_CONTROL = CLEAR_PENDING_TICK;
    while (!(INTERRUPT_CONTROL & TICK_IS_PENDING)) __asm__ volatile("wfi");
}

void reset_handler(void) {
    __asm__ volatile("cpsid i");
    SYSTICK_RELOAD = 25 * PERCENT;
    SYSTICK_CONTROL = 7;
    for (;;) {
        pxCurrentTCB = &idle;
        rest();
        pxCurrentTCB = &radio;
        decode();
        pxCurrentTCB = &logger;
        format();
    }
}

extern char _stack_top[];

__attribute__((section(".vectors"), used)) static void *const vectors[16] = {_stack_top, reset_handler};
