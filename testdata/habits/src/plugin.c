/* All of its time is in a library that it opens. */
#include <dlfcn.h>

int main(void) {
    void (*encode)(void) = (void (*)(void))dlsym(dlopen("./libcodec.so", RTLD_NOW), "encode");
    for (int i = 0; i < 20; i++) encode();
    return 0;
}
