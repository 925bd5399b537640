/* The linker drops `unused`, whose lines then claim the addresses from zero up. */
volatile int sink;

void unused(void) {
    sink += 1, sink *= 2, sink -= 3, sink ^= 4;
    sink += 5, sink *= 6, sink -= 7, sink ^= 8;
}

void kept(void) { sink = 1; }
