/* Most of its time is in a library that it is linked against. */
#include "work.h"

void encode(void);

KEPT void prepare(void) { BURN(3000000); }

int main(void) {
    for (int i = 0; i < 40; i++) { prepare(); encode(); }
    return 0;
}
