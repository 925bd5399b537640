/* Writes what NuttX does: the 4.4BSD layout, 4-byte bins, callers rounded down to 8. */
#include "firmware.h"

enum { RATE = 1000, BIN_BYTES = 4, BUCKET_BYTES = 8, MAX_TEXT = 4096, MAX_ARCS = 64 };

struct header {
    uint32_t low, high, size, version, rate, spare[3];
};

struct arc {
    uint32_t from, self, count;
};

extern const char _stext[], _etext[];

static struct arc arcs[MAX_ARCS];
static struct {
    struct header header;
    uint16_t bins[(MAX_TEXT / BIN_BYTES * 2 + sizeof arcs) / 2]; /* the arcs follow the last bin */
} gmon;

void profiler_sample(const char *pc)
{
    if (pc >= _stext && pc < _etext)
        gmon.bins[(pc - _stext) / BIN_BYTES]++;
}

__attribute__((naked)) void systick_handler(void)
{
    /* The core has stacked r0-r3, r12, lr and then the interrupted pc. */
    __asm__("ldr r0, [sp, #24]\n"
            "b profiler_sample");
}

void mcount_internal(uint32_t from, uint32_t self)
{
    from &= -BUCKET_BYTES;
    self &= ~1;
    unsigned slot = from / BUCKET_BYTES % MAX_ARCS;
    while (arcs[slot].count && (arcs[slot].from != from || arcs[slot].self != self))
        slot = (slot + 1) % MAX_ARCS;
    arcs[slot] = (struct arc){from, self, arcs[slot].count + 1};
}

__attribute__((naked)) void __gnu_mcount_nc(void)
{
    /* The profiled function has pushed its return address, which is ours to pop. */
    __asm__("push {r0-r3, lr}\n"
            "ldr r0, [sp, #20]\n"
            "mov r1, lr\n"
            "bl mcount_internal\n"
            "pop {r0-r3, ip, lr}\n"
            "bx ip");
}

void profiler_start(void)
{
    for (size_t i = 0; i < sizeof gmon.bins / sizeof *gmon.bins; i++)
        gmon.bins[i] = 0;
    for (size_t i = 0; i < MAX_ARCS; i++)
        arcs[i].count = 0;
    board_start_ticks(RATE);
}

const uint8_t *profiler_dump(size_t *size)
{
    board_stop_ticks();
    uint16_t *end = gmon.bins + (_etext - _stext) / BIN_BYTES;
    gmon.header.low = (uint32_t)_stext;
    gmon.header.high = (uint32_t)_etext;
    gmon.header.size = (char *)end - (char *)&gmon;
    gmon.header.version = 0x00051879;
    gmon.header.rate = RATE;
    for (const struct arc *arc = arcs; arc < arcs + MAX_ARCS; arc++) {
        const uint32_t words[] = {arc->from, arc->self, arc->count};
        for (int i = 0; arc->count && i < 3; i++) {
            *end++ = words[i];
            *end++ = words[i] >> 16;
        }
    }
    *size = (char *)end - (char *)&gmon;
    return (const uint8_t *)&gmon;
}
