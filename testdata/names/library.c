void imported(void), also_imported(void);
volatile unsigned port;

/* It has no size, so it would reach over a function that has lost its symbol. */
__asm__(".text\n.type bare, %function\nbare: nop");

__attribute__((noipa)) static void hidden(unsigned count)
{
    while (count--)
        port += count;
}

void exported(void)
{
    hidden(port);
    imported();
    also_imported();
}
