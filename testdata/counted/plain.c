/* Built without -pg: a profile holds the calls from these functions, but none to them. */
#include "counted.h"
#include <stdio.h>
#include <string.h>

static struct pair {
    const char *caller, *callee;
    unsigned count;
} pairs[64];

/* So small that neighbours share one of glibc's caller buckets. Their callees count for them. */
void relay_a(void) { leaf_a(); }
void relay_b(void) { leaf_b(); }
void spacer(void) {}
void relay_c(void) { leaf_c(); }
void relay_d(void) { leaf_d(); }

/* The call is the last instruction, so its return address lies past the function. */
void shut_down(void)
{
    CALL(finish);
}

void for_each(void (*visit)(unsigned), const char *name, unsigned count)
{
    while (count--) {
        tally(__func__, name);
        visit(count);
    }
}

NOINLINE void tally(const char *caller, const char *callee)
{
    struct pair *pair = pairs;
    while (pair->count && (strcmp(pair->caller, caller) || strcmp(pair->callee, callee)))
        pair++;
    *pair = (struct pair){caller, callee, pair->count + 1};
}

void print_tallies(void)
{
    for (const struct pair *pair = pairs; pair->count; pair++)
        printf("%s\t%s\t%u\n", pair->caller, pair->callee, pair->count);
}
