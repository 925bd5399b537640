/* Start-up, timer, console and semihosting. QEMU starts with zeroed RAM. */
#include "firmware.h"

#define CPU_HZ 25000000
#define SYSTICK ((volatile struct { uint32_t control, reload, value; } *)0xe000e010)
#define UART ((volatile struct { uint32_t data, state, control, irq, divider; } *)0x40004000)

enum { SYS_OPEN = 1, SYS_CLOSE = 2, SYS_WRITE = 5, SYS_EXIT = 0x18 };
enum { MODE_WB = 5, APPLICATION_EXIT = 0x20026 };

int main(void);
extern char _stack_top[];

static uintptr_t semihost(uintptr_t operation, const void *arguments)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

void reset_handler(void)
{
    UART->divider = CPU_HZ / 115200;
    UART->control = 1;
    main();
    semihost(SYS_EXIT, (void *)APPLICATION_EXIT);
}

__attribute__((section(".vectors"), used)) static void *const vectors[16] = {
    [0] = _stack_top, [1] = reset_handler, [15] = systick_handler};

void board_start_ticks(unsigned hz)
{
    SYSTICK->reload = CPU_HZ / hz - 1;
    SYSTICK->value = 0;
    SYSTICK->control = 7;
}

void board_stop_ticks(void)
{
    SYSTICK->control = 0;
}

void board_sleep(unsigned ticks)
{
    while (ticks--)
        __asm__ volatile("wfi");
}

void host_write_file(const char *name, const void *data, size_t size)
{
    size_t length = 0;
    while (name[length])
        length++;
    uintptr_t file = semihost(SYS_OPEN, (uintptr_t[]){(uintptr_t)name, MODE_WB, length});
    semihost(SYS_WRITE, (uintptr_t[]){file, (uintptr_t)data, size});
    semihost(SYS_CLOSE, &file);
}

static void put_char(char c)
{
    if (c == '\n')
        put_char('\r');
    while (UART->state & 1)
        ;
    UART->data = c;
}

static void put_hex(uint32_t value, int digits)
{
    while (digits--)
        put_char("0123456789abcdef"[value >> 4 * digits & 15]);
}

void console_print(const char *text)
{
    while (*text)
        put_char(*text++);
}

/* As in NuttX's shell, row offsets start again under each 1024-byte heading. */
void console_hexdump(const char *name, const uint8_t *data, size_t size)
{
    for (size_t row = 0; row < size; row += 16) {
        if (row % 1024 == 0) {
            console_print(name);
            console_print(" at ");
            put_hex(row, 8);
            console_print(":\n");
        }
        put_hex(row % 1024, 4);
        console_print(": ");
        for (size_t i = row; i < row + 16; i++) {
            if (i < size)
                put_hex(data[i], 2);
            console_print(i < size ? " " : "   ");
        }
        for (size_t i = row; i < row + 16 && i < size; i++)
            put_char(data[i] >= 0x20 && data[i] <= 0x7e ? data[i] : '.');
        put_char('\n');
    }
}
