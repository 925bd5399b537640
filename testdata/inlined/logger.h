#include "../firmware/firmware.h"

/* sensor.c */
unsigned sensor_block(int16_t *block);

/* frame.c */
uint16_t frame_crc(const uint8_t *data, size_t size);
void frame_send(const int16_t *block);
void frame_store(const int16_t *block);
