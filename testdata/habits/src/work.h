/* What the programs share: a loop that takes CPU time, and a function that takes next to none. */
#define KEPT __attribute__((noinline))
static __thread volatile unsigned sink;
#define BURN(rounds) for (unsigned round = 0; round < (rounds); round++) sink += round
