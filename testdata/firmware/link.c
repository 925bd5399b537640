/* Frames packets for a serial link, which is looped back, and packs the log. */
#include "firmware.h"

enum { FLAG = 0x7e, ESCAPE = 0x7d, MAX_PACKET = 2 * BLOCK + 4 };

static uint8_t wire[2 * MAX_PACKET + 1];
static uint8_t log_page[3 * BLOCK];

static uint32_t crc32(const uint8_t *data, size_t size)
{
    uint32_t crc = 0xffffffff;
    while (size--) {
        crc ^= *data++;
        for (int bit = 0; bit < 8; bit++)
            crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

static uint8_t *frame_escape(uint8_t *out, const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (data[i] == FLAG || data[i] == ESCAPE) {
            *out++ = ESCAPE;
            *out++ = data[i] ^ 0x20;
        } else {
            *out++ = data[i];
        }
    }
    return out;
}

static size_t frame_parse(uint8_t *packet)
{
    size_t size = 0;
    for (const uint8_t *in = wire; *in != FLAG && size < MAX_PACKET; in++)
        packet[size++] = *in == ESCAPE ? *++in ^ 0x20 : *in;
    return size;
}

void link_send(const void *payload, size_t size)
{
    uint32_t crc = crc32(payload, size);
    uint8_t *end = frame_escape(wire, payload, size);
    end = frame_escape(end, (const uint8_t *)&crc, sizeof crc);
    *end = FLAG;
}

/* Returns the number of good packets. */
unsigned link_receive(void)
{
    uint8_t packet[MAX_PACKET];
    size_t size = frame_parse(packet);
    return crc32(packet, size) == 0x2144df1c;
}

/* Stores each sample as its difference from the last, seven bits to a byte. */
size_t log_compress(const int16_t *block)
{
    size_t size = 0;
    for (int i = 1; i < BLOCK; i++) {
        int32_t delta = block[i] - block[i - 1];
        uint32_t rest = delta < 0 ? -2 * delta - 1 : 2 * delta;
        for (; rest >= 0x80; rest >>= 7)
            log_page[size++] = rest | 0x80;
        log_page[size++] = rest;
    }
    return log_page[0] ? size : size - 1;
}
