/* glibc counts the first two calls of spin together, since they are within 16 bytes. */
#define KEPT __attribute__((noipa))

volatile unsigned sink;

KEPT void spin(unsigned rounds) {
    while (rounds--) sink += rounds;
}

KEPT void frame(void) {
    __asm__ volatile(".p2align 4; .nops 6");
    spin(100000);
    spin(800000);
    __asm__ volatile(".p2align 4");
    spin(100000);
}

int main(void) {
    for (int i = 0; i < 1001; i++) frame();
}
