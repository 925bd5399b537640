/* Threads that never work, each blocked in another way, and two that always do. Each has the name of
   its function. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static int pipe_ends[2];
static char buffer[1 << 16];

static void in_sleep(void) { sleep(100); }
static void in_poll(void) { poll(0, 0, -1); }
static void in_lock(void) { pthread_mutex_lock(&held); }
static void in_pipe(void) { (void)!read(pipe_ends[0], buffer, 1); }

/* A stop makes this call fail, where it restarts the others. */
static void in_epoll(void) {
    int queue = epoll_create1(0);
    for (struct epoll_event event;;) epoll_wait(queue, &event, 1, -1);
}

/* It is nearly always in the same system call as in_pipe, but never blocked. */
static void busy_in_kernel(void) {
    for (int zeros = open("/dev/zero", O_RDONLY);;) (void)!read(zeros, buffer, sizeof buffer);
}

static void *repeat(void *function) {
    for (;;) ((void (*)(void))function)();
    return 0;
}

#define START(function) \
    (pthread_create(&thread, 0, repeat, function), pthread_setname_np(thread, #function))

int main(void) {
    pthread_t thread;
    pthread_mutex_lock(&held);
    (void)!pipe(pipe_ends);
    START(in_sleep), START(in_poll), START(in_lock), START(in_pipe), START(in_epoll);
    START(busy_in_kernel);
    pthread_setname_np(pthread_self(), "busy");
    for (volatile unsigned round = 0;; round++) {}
}
