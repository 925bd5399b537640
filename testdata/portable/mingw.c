/* Takes the place of MinGW's start-up code and profiler, which the images leave out. */
int main(void);

void __main(void) {}
void _monstartup(void) {}
void __fentry__(void) {}
void mcount(void) {}

int __attribute__((stdcall)) start(void *environment)
{
    return environment ? main() : 1;
}
