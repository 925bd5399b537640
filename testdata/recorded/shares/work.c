#include "shares.h"

#ifdef BRIEF
enum { TENTH = 2, CALLS = 2, DEPTH = 2 };
#else
/* Under an operating system, each part must outlast the scheduler's slices. */
enum { TENTH = __STDC_HOSTED__ ? 5000000 : 500000, CALLS = 100, DEPTH = 40 };
#endif

static void many_cheap(void) {
    for (int call = 0; call < CALLS; call++) leaf(TENTH / CALLS);
}

static void one_dear(void) {
    leaf(4 * TENTH);
}

/* The stack is some 5 KB deep at the bottom. A size that varies makes the frame need a pointer. */
static void descend(int depth) {
    volatile char frame[96 + depth % 3];
    frame[0] = 0;
    if (depth > frame[0]) descend(depth - 1);
    else leaf(3 * TENTH);
}

void handle(void) {
    leaf(2 * TENTH);
}

void work(void) {
    for (;;) {
        many_cheap();
        one_dear();
        descend(DEPTH);
        raise_exception();
    }
}
