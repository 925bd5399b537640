#include <stdint.h>

/* The names are FreeRTOS's, by which a profiler finds the running task. */
struct tskTaskControlBlock {
    uint32_t *stack;
    uint32_t wakes_at;
    char pcTaskName[16];
};

extern volatile uint32_t xTickCount;

void start_task(const char *name, void (*function)(void));
void sleep_for(uint32_t ticks);

void sample_sensor(void);
int main(void);
