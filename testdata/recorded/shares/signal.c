/* Linux without a C library. As with musl, the code that returns from a signal has no tables. */
#include "shares.h"

#if defined __x86_64__
enum { RT_SIGACTION = 13, KILL = 62, GETPID = 39 };
#define RESTORE "mov $15, %rax; syscall"
#define CALL "syscall"
#define REGISTERS "rax", "rax", "rdi", "rsi", "rdx", "r10"
#define CLOBBERED "memory", "rcx", "r11"
#elif defined __aarch64__
enum { RT_SIGACTION = 134, KILL = 129, GETPID = 172 };
#define RESTORE "mov x8, 139; svc 0"
#define CALL "svc 0"
#define REGISTERS "x0", "x8", "x0", "x1", "x2", "x3"
#define CLOBBERED "memory"
#else
enum { RT_SIGACTION = 174, KILL = 37, GETPID = 20 };
#define RESTORE "mov r7, #173; svc 0"
#define CALL "svc 0"
#define REGISTERS "r0", "r7", "r0", "r1", "r2", "r3"
#define CLOBBERED "memory"
#endif

enum { SIGUSR1 = 10, SA_SIGINFO = 4, SA_RESTORER = 0x4000000 };

#define IN(result, number, a, b, c, d)                                                  \
    register long r __asm__(result), n __asm__(number) = call, w __asm__(a) = first, \
                                     x __asm__(b) = second, y __asm__(c) = 0, z __asm__(d) = 8
#define DECLARE(registers) IN(registers)

static long ask_kernel(long call, long first, long second) {
    DECLARE(REGISTERS);
    __asm__ volatile(CALL : "=r"(r) : "r"(n), "r"(w), "r"(x), "r"(y), "r"(z) : CLOBBERED);
    return r;
}

void raise_exception(void) {
    ask_kernel(KILL, ask_kernel(GETPID, 0, 0), SIGUSR1);
}

static void handler(void) {
    handle();
}

void restore(void);
__asm__(".text\nrestore: " RESTORE);

void _start(void) {
    static const long action[5] = {(long)handler, SA_SIGINFO | SA_RESTORER, (long)restore};
    ask_kernel(RT_SIGACTION, SIGUSR1, (long)action);
    work();
}
