/* For the programs in assembly. Each runs `round` for ever, and has no tables unless it says so. */
#define FUNCTION(name) .global name; .type name, %function; name:
#define END(name) .size name, . - name

.cfi_sections .debug_frame

/* All that a program writes lies between these two symbols. */
#define MEMORY(...) .bss; .balign 16; memory: __VA_ARGS__; .balign 16; .skip 768; memory_end: .text

#define CORTEX_M .syntax unified; MEMORY(); .section .vectors, "a"; .word memory_end, reset_handler; .text
