void kept(void);

static void begin(void) { kept(); }

void _start(void) {
    begin();
    for (;;) {}
}
