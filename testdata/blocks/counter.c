/* Counts blocks for -fsanitize-coverage=trace-pc, since no compiler writes their records now. */
#include <stdint.h>
#include <stdio.h>

enum { SLOTS = 4096, CALL_BYTES = 5, TAG_BLOCKS = 2 };

static struct {
    uint64_t address, count;
} blocks[SLOTS];

void __sanitizer_cov_trace_pc(void)
{
    uint64_t address = (uint64_t)__builtin_return_address(0) - CALL_BYTES;
    blocks[address % SLOTS].address = address;
    blocks[address % SLOTS].count++;
}

/* Destructors run after the C library has written gmon.out. */
__attribute__((destructor)) static void append_blocks(void)
{
    uint32_t used = 0;
    for (int slot = 0; slot < SLOTS; slot++)
        if (blocks[slot].count)
            blocks[used++] = blocks[slot];
    FILE *file = fopen("gmon.out", "ab");
    fputc(TAG_BLOCKS, file);
    fwrite(&used, sizeof used, 1, file);
    fwrite(blocks, sizeof *blocks, used, file);
    fclose(file);
}
