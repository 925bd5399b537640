/* No habits at all: only its build differs. */
#include "work.h"

static inline void stir(unsigned value) { sink ^= value * value; }

KEPT void grind(void) { for (unsigned i = 0; i < 2000000; i++) stir(i); }

KEPT void batch(void) { grind(); grind(); sink++; }

int main(void) {
    for (int i = 0; i < 200; i++) batch();
    return 0;
}
