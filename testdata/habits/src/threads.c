/* Three threads call step() 4,000,000 times each. With an argument, 40 times, for longer. */
#include <pthread.h>
#include "work.h"

static unsigned steps = 4000000, rounds = 10;

KEPT void step(void) { BURN(rounds); }

KEPT void *worker(void *unused) {
    for (unsigned i = 0; i < steps; i++) step();
    return unused;
}

int main(int count, char **arguments) {
    pthread_t threads[3];
    if (count > 1) steps = 40, rounds = 4000000;
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, worker, arguments);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
    return 0;
}
