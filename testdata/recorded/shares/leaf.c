#include "shares.h"

void leaf(unsigned rounds) {
    unsigned state = rounds;
    while (rounds--) {
        state = state * state + rounds;
        __asm__ volatile("" : "+r"(state));
    }
}
