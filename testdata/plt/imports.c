/* Calls functions of other libraries. Taking an address moves a stub to x86's .plt.got. */
void first(void), second(void), third(void), pointed_to(void);

void (*call_all(void))(void)
{
    first();
    second();
    third();
    pointed_to();
    return pointed_to;
}
