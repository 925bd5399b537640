/* Firmware with a function in RAM under a linker's label, and calls into a ROM. */
void rom_delay(unsigned), rom_copy(void);
volatile unsigned port;

__attribute__((section(".fast"), noipa)) static void toggle(void) { port ^= 1; }

void _start(void)
{
    toggle();
    rom_delay(port);
    rom_copy();
}
