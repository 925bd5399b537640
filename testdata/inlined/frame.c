#include "logger.h"

static volatile uint16_t radio, flash;

/* Inlined in both functions below. */
__attribute__((always_inline)) inline uint16_t frame_crc(const uint8_t *data, size_t size)
{
    uint16_t crc = 0xffff;
    while (size--) {
        crc ^= *data++ << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
    }
    return crc;
}

__attribute__((noipa)) void frame_send(const int16_t *block)
{
    for (int i = 0; i < BLOCK; i++)
        radio = block[i];
    radio = frame_crc((const uint8_t *)block, BLOCK * sizeof *block);
}

__attribute__((noipa)) void frame_store(const int16_t *block)
{
    flash = frame_crc((const uint8_t *)block, BLOCK * sizeof *block);
}
