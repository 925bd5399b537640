#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BLOCK 64 /* samples in a block */

/* sensor.c */
void sensor_calibrate(void);
unsigned sensor_poll(int16_t *block);

/* link.c */
void link_send(const void *payload, size_t size);
unsigned link_receive(void);
size_t log_compress(const int16_t *block);

/* board.c */
void board_start_ticks(unsigned hz);
void board_stop_ticks(void);
void board_sleep(unsigned ticks);
void host_write_file(const char *name, const void *data, size_t size);
void console_print(const char *text);
void console_hexdump(const char *name, const uint8_t *data, size_t size);

/* profiler.c */
void profiler_start(void);
const uint8_t *profiler_dump(size_t *size);
void systick_handler(void);
