/* A data logger. Link-time optimisation leaves four of its functions: main, frame_send,
 * frame_store and read_adc. */
#include "logger.h"

static int16_t block[BLOCK];
static volatile unsigned level;

static void log_blocks(unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        level = sensor_block(block);
        frame_send(block);
        if (i % 4 == 0)
            frame_store(block);
    }
}

int main(void)
{
    size_t size;

    profiler_start();
    log_blocks(4000);
    const uint8_t *gmon = profiler_dump(&size);
    host_write_file("gmon.out", gmon, size);
    return 0;
}
