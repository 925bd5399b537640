/* For QEMU's mps2 and virt boards, which load the whole image into memory that can be written. */
#include <stddef.h>

int main(void);

__attribute__((aligned(16))) char stack[1 << 15];

void *_sbrk(ptrdiff_t size) {
    static __attribute__((aligned(16))) char heap[1 << 15];
    static size_t used;
    used += size;
    return heap + used - size;
}

#ifdef __riscv
/* picolibc keeps errno in the thread's own storage. */
char thread_storage[256];

__asm__(".section .init, \"ax\"\n"
        ".global start\n"
        "start:\n"
        "  la sp, stack + 32768\n"
        "  la tp, thread_storage\n"
        "  call main\n"
        ".text\n");
#else
void start(void) {
#ifdef __ARM_FP
    *(volatile unsigned *)0xe000ed88 = 0xf << 20;
#endif
    main();
    for (;;) {}
}

__attribute__((section(".vectors"), used)) static void *const vectors[16] = {stack + sizeof stack, start};
#endif
