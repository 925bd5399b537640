/* Calls load() once, then forks two children that call answer() 2,000,000 times each. */
#include <stdlib.h>
#include <sys/gmon.h>
#include <sys/wait.h>
#include <unistd.h>
#include "work.h"

extern char __executable_start, etext;

KEPT void load(void) { BURN(200000000); }

KEPT void answer(void) { BURN(100); }

int main(void) {
    load();
    for (int child = 0; child < 2; child++) {
        if (fork() != 0) continue;
#ifdef CURED
        _mcleanup();
        monstartup((unsigned long)&__executable_start, (unsigned long)&etext);
#endif
        for (int i = 0; i < 2000000; i++) answer();
        exit(0);
    }
    while (wait(0) > 0) {}
    return 0;
}
