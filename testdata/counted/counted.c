/* Counts every call to the functions of this file, and prints the counts by caller and callee. */
#include "counted.h"
#include <stdlib.h>

struct span {
    unsigned start, length, unused[6];
};

static volatile unsigned sink;
static volatile int enabled = 1;

NOINLINE void work(unsigned steps)
{
    while (steps--)
        sink += steps;
}

NOINLINE void leaf_a(void) { tally("relay_a", __func__); }
NOINLINE void leaf_b(void) { tally("relay_b", __func__); }
NOINLINE void leaf_c(void) { tally("relay_c", __func__); }
NOINLINE void leaf_d(void) { tally("relay_d", __func__); }

/* Becomes measure.isra.0: it needs only two of the fields. */
NOINLINE static void measure(const struct span *span)
{
    for (unsigned at = span->start, end = at + span->length; at < end; at++)
        sink ^= at;
    CALL(work, 500);
}

/* Becomes scale.constprop.0: every caller passes the same factor. */
NOINLINE static void scale(unsigned value, unsigned factor)
{
    for (unsigned i = 0; i < 1000 * factor; i++)
        sink += value * factor;
    CALL(work, 300);
}

/* Its test is inlined and the rest becomes refill.part.0. GCC does not split a noinline
   function; the test always passes, so each call in the source is still one real call. */
static void refill(unsigned steps)
{
    if (__builtin_expect(!enabled, 1))
        return;
    CALL(work, steps);
    for (unsigned i = 0; i < 2000; i++)
        sink += sink >> 3;
    CALL(work, steps + 1);
    CALL(work, steps + 2);
    CALL(work, steps + 3);
    CALL(work, steps + 4);
}

NOINLINE __attribute__((cold)) static void complain(unsigned round)
{
    tally("validate", __func__);
    sink -= round;
}

/* The branch that complains moves to validate.cold, provided that no other call comes first. */
NOINLINE void validate(unsigned round)
{
    if (round % 50 == 0) {
        complain(round);
        CALL(work, round);
    }
    CALL(refill, 40);
}

NOINLINE static unsigned fibonacci(unsigned n)
{
    return n < 2 ? n : CALL(fibonacci, n - 1) + CALL(fibonacci, n - 2);
}

static void pong(unsigned depth);

NOINLINE static void ping(unsigned depth)
{
    if (depth)
        CALL(pong, depth - 1);
}

NOINLINE static void pong(unsigned depth)
{
    CALL(refill, 10);
    CALL(ping, depth);
}

NOINLINE static void on_even(unsigned value) { sink += value; }
NOINLINE static void on_odd(unsigned value) { sink ^= value; }

NOINLINE void dispatch(unsigned value)
{
    static void (*const volatile handlers[])(unsigned) = {on_even, on_odd};
    tally(__func__, value % 2 ? "on_odd" : "on_even");
    handlers[value % 2](value);
}

NOINLINE void finish(void)
{
    print_tallies();
    exit(0);
}

/* Ends in a call, as shut_down does, but with -pg. */
NOINLINE __attribute__((noreturn)) void stop(void)
{
    CALL(work, 7);
    shut_down();
}

int main(void)
{
    for (unsigned round = 0; round < 4001; round++) {
        struct span span = {round, 3000 + round % 7, {0}};
        CALL(measure, &span);
        CALL(scale, round, 3);
        CALL(validate, round);
        CALL(ping, round % 4);
        CALL(dispatch, round);
        sink += CALL(fibonacci, round % 5);
        relay_a();
        if (round % 2)
            relay_b();
        if (round % 3)
            relay_c();
        if (round % 5)
            relay_d();
        if (round % 7 == 0) {
            CALL(refill, round % 100);
            CALL(scale, sink, 3);
        }
    }
    for_each(on_odd, "on_odd", 123);
    for_each(dispatch, "dispatch", 45);
    CALL(stop);
}
