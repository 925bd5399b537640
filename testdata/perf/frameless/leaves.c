// Like the C library: no frame pointers, and a function that is chosen for the processor.

#define FUNCTION __attribute__((noipa))

static volatile int sink;

static FUNCTION void copy_wide(void) { sink += 2; }
static FUNCTION void copy_narrow(void) { sink++; }
static void (*choose(void))(void) { return sink ? copy_wide : copy_narrow; }
void copy(void) __attribute__((ifunc("choose")));

static FUNCTION void inner(void) { sink--; }
FUNCTION void plain(void) { sink = 0; }
FUNCTION void relay(void) { inner(); sink++; }
FUNCTION void each(void (*visit)(void)) { visit(); sink++; }
