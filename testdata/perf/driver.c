/* A loadable module: a relocatable object with two sections of code. */

volatile unsigned level;

__attribute__((section(".text.irq"))) void driver_irq(void) { level++; }

unsigned driver_poll(unsigned times) {
    unsigned sum = 0;
    while (times--)
        sum += level;
    return sum;
}
