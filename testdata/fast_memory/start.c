/* Fills the fast memory, with functions that the program also spends time in. */
#include "firmware.h"

int main(void);

extern char fast_start[], fast_end[], fast_load[], stack_top[];
volatile unsigned clock_divider;

APART void *memcpy(void *to, const void *from, size_t size) {
    for (size_t at = 0; at < size; at++) ((volatile char *)to)[at] = ((const char *)from)[at];
    return to;
}

APART static void set_up_clock(void) {
    clock_divider = divide(48);
}

void reset(void) {
    /* Start-up code in assembly often calls through a register. */
    void (*set_up)(void) = set_up_clock;
#ifdef __arm__
    __asm__("" : "+r"(set_up));
#endif
    set_up();
    memcpy(fast_start, fast_load, fast_end - fast_start);
    main();
    for (;;) {}
}

#ifdef __arm__
__attribute__((section(".vectors"), used)) static void *const vectors[16] = {stack_top, reset};
#endif
