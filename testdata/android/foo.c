/* An image filter, as an app's native library would hold it. */
#include <stdint.h>

enum { SIDE = 96 };

struct picture {
    uint8_t *pixels;
    unsigned brightness;
};

void monstartup(const char *library);
void moncleanup(void);

static uint8_t front[SIDE * SIDE], back[SIDE * SIDE];
static unsigned levels[256];

__attribute__((noinline)) void box_blur(uint8_t *out, const uint8_t *in)
{
    for (int at = SIDE + 1; at < SIDE * (SIDE - 1) - 1; at++) {
        unsigned sum = 0;
        for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1; x++)
                sum += in[at + y * SIDE + x];
        out[at] = sum * 57 >> 9;
    }
}

/* It reads only the struct's fields, so GCC makes it add_noise.isra.0, which GNU gprof drops. */
__attribute__((noinline)) static void add_noise(const struct picture *picture, unsigned seed)
{
    uint8_t *pixels = picture->pixels;
    unsigned brightness = picture->brightness;
    for (int at = 0; at < 3 * SIDE * SIDE; at++) {
        seed = seed * 1103515245 + 12345;
        pixels[at / 3] += (seed >> 28) + brightness;
    }
}

__attribute__((noinline)) void histogram(const uint8_t *pixels)
{
    for (int level = 0; level < 256; level++)
        levels[level] >>= 8;
    for (int at = 0; at < SIDE * SIDE; at++)
        levels[pixels[at]]++;
}

__attribute__((noinline)) void equalize(struct picture *picture)
{
    histogram(picture->pixels);
    for (int level = 1; level < 256; level++)
        levels[level] += levels[level - 1];
    for (int at = 0; at < SIDE * SIDE; at++)
        picture->pixels[at] = levels[picture->pixels[at]] / 37;
    picture->brightness = levels[128] & 3;
}

void Java_com_example_foo_Filter_run(unsigned frames)
{
    struct picture picture = {front, 0};
    monstartup("libfoo.so");
    for (unsigned frame = 0; frame < frames; frame++) {
        add_noise(&picture, frame);
        box_blur(back, front);
        box_blur(front, back);
        equalize(&picture);
    }
    moncleanup();
}
