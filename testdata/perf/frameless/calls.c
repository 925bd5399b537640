// Callers that a chain of frame pointers skips. It is never run: tests make up its chains.

#define FUNCTION __attribute__((noipa))

// In libleaves.so, which has no frame pointers.
void copy(void);
void plain(void);
void each(void (*visit)(void));
void relay(void);

volatile int sink;
void (*volatile pointer)(void);

FUNCTION void leaf(void) { sink++; }
FUNCTION void once(void) { leaf(); sink++; }
FUNCTION void twice(void) { leaf(); leaf(); sink++; }
FUNCTION void also_last(void) { leaf(); leaf(); }
FUNCTION void hands_on(void) { sink++; once(); }
FUNCTION void either(int first) { first ? once() : twice(); }
FUNCTION void copies(void) { copy(); plain(); sink++; }
FUNCTION void relays(void) { relay(); sink++; }
FUNCTION void visit(void) { once(); sink++; }
FUNCTION void visits(void) { each(visit); sink++; }

FUNCTION void run(void) {
    once();
    twice();
    also_last();
    hands_on();
    either(sink);
    copies();
    relays();
    visits();
    pointer();
    sink++;
}
