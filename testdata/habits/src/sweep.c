/* Calls sweep() once, which calls codec.c's encode() 30 times. Link-time optimization inlines it. */
#include "work.h"

void encode(void);

KEPT void sweep(void) { for (int i = 0; i < 30; i++) encode(); }

int main(void) {
    sweep();
    return 0;
}
