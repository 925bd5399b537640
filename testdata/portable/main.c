/* Needs no C library, so that it builds for every target. */
#include "sort.h"

enum { COUNT = 4096 };

static unsigned items[COUNT];
volatile unsigned result;

static int ascending(unsigned a, unsigned b) { return a < b; }
static int descending(unsigned a, unsigned b) { return a > b; }

__attribute__((noinline)) static void shuffle(unsigned seed)
{
    for (int i = 0; i < COUNT; i++)
        items[i] = seed = seed * 1664525 + 1013904223;
}

__attribute__((noinline)) unsigned checksum(unsigned sum)
{
    for (int i = 0; i < COUNT; i++)
        sum = (sum << 5 | sum >> 27) ^ items[i];
    return sum;
}

unsigned pong(int depth);

__attribute__((noinline)) unsigned ping(int depth)
{
    return depth ? checksum(pong(depth - 1)) + 1 : 0;
}

__attribute__((noinline)) unsigned pong(int depth)
{
    return depth ? ping(depth - 1) ^ checksum(depth) : 1;
}

int main(void)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        shuffle(round);
        quicksort(items, COUNT, round & 3 ? ascending : descending);
        result += ping(round & 7);
    }
    return 0;
}
