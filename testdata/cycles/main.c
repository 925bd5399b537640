/* Two cycles, self-recursion, function pointers, aliases and dead code. */
#include "calc.h"

/* The slow build doubles this. */
#ifndef HASH_PASSES
#define HASH_PASSES 1200
#endif

static volatile unsigned total;

static void reset(void)
{
    total = 0;
}

unsigned spin(unsigned seed, unsigned steps)
{
    while (steps--)
        seed = seed * 69069 + 1;
    return seed;
}

unsigned hash_text(const char *text)
{
    unsigned hash = 2166136261;
    for (int pass = 0; pass < HASH_PASSES; pass++)
        for (const char *c = text; *c; c++)
            hash = (hash ^ *c) * 16777619;
    return hash;
}

unsigned __hash_text(const char *) __attribute__((alias("hash_text")));

int is_odd(unsigned n);

int is_even(unsigned n)
{
    total += spin(n, 300);
    return n == 0 || is_odd(n - 1);
}

int is_odd(unsigned n)
{
    for (int i = 0; i < 800; i++)
        total += i;
    return n != 0 && is_even(n - 1);
}

__attribute__((weak)) void on_result(unsigned value)
{
    total += value;
}

void never_called(void)
{
    on_result(hash_text("unused"));
}

static void run_line(const char *line, unsigned round)
{
    on_result(evaluate(line));
    on_result(hash_text(line));
    on_result(round % 3 ? is_even(round % 16) : is_odd(round % 8));
}

int main(int argc, char **argv)
{
    static const char *const lines[] = {"1+2*(3-4)^5", "((1+2)*(3+4))^9-7", "2^8*(5-(6+7*8))"};
    (void)argv;
    reset();
    if (argc > 1)
        never_called();
    for (unsigned round = 0; round < 80000; round++)
        run_line(lines[round % 3], round);
    return 0;
}
