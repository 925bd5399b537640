/* Two threads work, one of them with a name of its own. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>

#include "shares.h"

void raise_exception(void) {
    raise(SIGUSR1);
}

static void handler(int signal) {
    (void)signal;
    handle();
}

static void *second_thread(void *unused) {
    pthread_setname_np(pthread_self(), "second");
    work();
    return unused;
}

int main(void) {
    pthread_t thread;
    signal(SIGUSR1, handler);
    pthread_create(&thread, 0, second_thread, 0);
    work();
}
