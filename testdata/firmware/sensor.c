/* Reads a vibration sensor, filters the signal and counts its peaks. */
#include "firmware.h"

#define TAPS 48

static int16_t taps[TAPS];
static int16_t history[TAPS + BLOCK];
static int32_t offset;
static uint32_t noise;

static inline __attribute__((always_inline)) int16_t saturate(int32_t value)
{
    if (value > INT16_MAX)
        return INT16_MAX;
    return value < INT16_MIN ? INT16_MIN : value;
}

/* The board has no ADC, so a noise generator stands in for one. */
static void adc_read(int16_t *samples)
{
    for (int i = 0; i < BLOCK; i++) {
        noise = noise * 1664525 + 1013904223;
        samples[i] = saturate(((int32_t)noise >> 17) - offset);
    }
}

static void fir_filter(int16_t *out)
{
    for (int i = 0; i < BLOCK; i++) {
        int32_t sum = 0;
        for (int k = 0; k < TAPS; k++)
            sum += taps[k] * history[i + k];
        out[i] = saturate(sum >> 12);
    }
    for (int k = 0; k < TAPS; k++)
        history[k] = history[BLOCK + k];
}

static unsigned count_peaks(const int16_t *block)
{
    unsigned peaks = 0;
    for (int i = 1; i < BLOCK - 1; i++)
        if (block[i] > 2000 && block[i] > block[i - 1] && block[i] >= block[i + 1])
            peaks++;
    return peaks;
}

void sensor_calibrate(void)
{
    int32_t sum = 0;
    adc_read(history + TAPS);
    for (int i = 0; i < BLOCK; i++)
        sum += history[TAPS + i];
    offset += sum / (BLOCK * 16);
    for (int k = 0; k < TAPS; k++)
        taps[k] = 16 * (k < TAPS / 2 ? k + 1 : TAPS - k);
}

unsigned sensor_poll(int16_t *block)
{
    adc_read(history + TAPS);
    fir_filter(block);
    return count_peaks(block);
}
