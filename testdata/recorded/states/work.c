#include "states.h"

volatile unsigned ticks;
/* Narrow, so that it wraps around during a recording. */
volatile unsigned char jobs_done;

void on_tick(void) {
    ticks++;
    while (elapsed() < 20) {}
}

void on_call(void) {
    while (elapsed() < 50) {}
}

#ifdef ROUNDS
/* With ROUNDS there is no time to spare: one job of that many rounds follows another. */
static void compute(void) {
    for (volatile unsigned round = 0; round < ROUNDS; round++) {}
}
#else
static void compute(void) {
    for (unsigned tick = ticks; tick == ticks;) {}
}
#endif

void work(void) {
    for (;;) {
        compute();
        jobs_done++;
#ifndef ROUNDS
        call_kernel();
        for (unsigned tick = ticks; tick == ticks;) rest();
#endif
    }
}
