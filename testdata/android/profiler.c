/* Writes what android-ndk-profiler does: the tagged layout, 2-byte bins over the library's
   first mapping, addresses relative to it, and callees with their Thumb bit. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/time.h>

#pragma GCC visibility push(hidden)

enum { RATE = 100, MAPPING = 4096, MAX_ARCS = 32, TAG_HISTOGRAM = 0, TAG_ARC = 1 };

extern const char __ehdr_start[];

static uint16_t bins[MAPPING / 2];
static struct arc {
    uint32_t from, self, count;
} arcs[MAX_ARCS];

static void on_tick(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    uint32_t pc = ((ucontext_t *)context)->uc_mcontext.arm_pc - (uint32_t)__ehdr_start;
    if (pc < MAPPING)
        bins[pc / 2]++;
}

void profCount(uint32_t from, uint32_t self)
{
    from = (from - (uint32_t)__ehdr_start) & ~1;
    self -= (uint32_t)__ehdr_start;
    for (struct arc *arc = arcs; from < MAPPING && arc < arcs + MAX_ARCS; arc++) {
        if (arc->count == 0 || (arc->from == from && arc->self == self)) {
            *arc = (struct arc){from, self, arc->count + 1};
            return;
        }
    }
}

/* In assembly and without a size, as in android-ndk-profiler. */
__asm__(".text\n"
        ".global __gnu_mcount_nc\n"
        ".hidden __gnu_mcount_nc\n"
        ".thumb_func\n"
        "__gnu_mcount_nc:\n"
        "push {r0-r3, lr}\n"
        "ldr r0, [sp, #20]\n"
        "mov r1, lr\n"
        "bl profCount\n"
        "pop {r0-r3, ip, lr}\n"
        "bx ip");

void monstartup(const char *library)
{
    (void)library;
    struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct timeval period = {0, 1000000 / RATE};
    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}

void moncleanup(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    FILE *file = fopen("gmon.out", "wb");
    /* android-ndk-profiler leaves stray bytes after the version and the unit's name. */
    fwrite("gmon\1\0\0\0stray bytes.", 20, 1, file);
    fputc(TAG_HISTOGRAM, file);
    fwrite((uint32_t[]){0, MAPPING, MAPPING / 2, RATE}, 16, 1, file);
    fwrite("seconds\0\xf4\x7f\x01\xbe\x10\x9c\xe8s", 16, 1, file);
    fwrite(bins, sizeof bins, 1, file);
    for (struct arc *arc = arcs; arc < arcs + MAX_ARCS && arc->count; arc++) {
        fputc(TAG_ARC, file);
        fwrite(arc, sizeof *arc, 1, file);
    }
    fclose(file);
}
