#include "firmware.h"

/* Counts the rounds, for as long as each gives the same result as the first. */
volatile unsigned rounds;
static char packet[2][96];

APART unsigned divide(unsigned value) {
    CHURN(value, 100);
    return value;
}

APART unsigned trap_work(unsigned value) {
    CHURN(value, 101);
    return value;
}

APART unsigned größe(unsigned value) {
    CHURN(value, 102);
    return value;
}

APART static void stop(void) {
    __asm__ volatile("wfi");
    for (;;) {}
}

int main(void) {
    for (unsigned first = 0;; rounds++) {
        unsigned value = shapes(legacy_sum(encode(filter(divide(1)))));
        value = größe(trap_work(value));
        CHURN(value, 50);
        memcpy(packet[0], packet[1], sizeof packet[0]);
        if (rounds == 0) first = value;
        if (value != first) stop();
    }
}
