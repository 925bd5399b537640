/* Two tasks share crc32. The radio calls it 64 times as often, and the logger gives it four times
   the bytes. The logger rests in every other second. */
#include "kernel.h"

static uint8_t journal[16384];
static volatile uint32_t checksum, level;

static uint32_t crc32(const uint8_t *bytes, uint32_t length) {
    uint32_t crc = ~0u;
    while (length--) {
        crc ^= *bytes++;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

static void log_flush(void) {
    for (int block = 0; block < 80; block++) checksum = crc32(journal, sizeof journal);
}

static void link_ack(uint32_t packet) {
    checksum = crc32(&journal[64 * packet % sizeof journal], 64);
}

static void logger_task(void) {
    for (;;) {
        log_flush();
        sleep_for(xTickCount / 10 % 2 ? 10 : 1);
    }
}

static void radio_task(void) {
    for (;;) {
        for (uint32_t packet = 0; packet < 5120; packet++) link_ack(packet);
        sleep_for(1);
    }
}

/* Runs in the timer's interrupt. */
void sample_sensor(void) {
    for (uint32_t reading = 0; reading < 2000000; reading++) level = (7 * level + reading) / 8;
    journal[xTickCount % sizeof journal] = level;
}

int main(void) {
    start_task("radio", radio_task);
    start_task("logger", logger_task);
    return 0;
}
