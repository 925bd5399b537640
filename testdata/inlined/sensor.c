#include "logger.h"

static uint32_t noise = 1;

/* A real function, which only inlined code calls. */
__attribute__((noipa)) static int read_adc(void)
{
    for (int i = 0; i < 16; i++)
        noise = noise * 1664525 + 1013904223;
    return (int32_t)noise >> 20;
}

static unsigned isqrt(uint32_t value)
{
    unsigned root = 0;
    for (uint32_t bit = 1 << 24; bit; bit >>= 2) {
        if (value >= root + bit) {
            value -= root + bit;
            root += 2 * bit;
        }
        root >>= 1;
    }
    return root;
}

unsigned sensor_block(int16_t *block)
{
    unsigned sum = 0;
    int value = 0;
    for (int i = 0; i < BLOCK; i++) {
        if (i % 8 == 0)
            value = read_adc();
        for (int tap = 0; tap < 6; tap++)
            value += (block[(i + tap) % BLOCK] - value) / 8;
        block[i] = value;
        if (i % 2)
            sum += isqrt(value * value + i);
    }
    return sum;
}
