/* The kinds of frames that compilers and libraries make for a Cortex-M0. */
#include "macros.h"
CORTEX_M

FUNCTION(reset_handler)
1:bl round
  b 1b
END(reset_handler)

FUNCTION(round)
  push {r4, lr}
  bl high_registers
  bl variadic
  bl large_frame
  bl varying_frame
  bl far_jump
  bl profiled
  movs r4, #2
1:movs r0, r4
  bl choose
  movs r0, r4
  bl shrink_wrapped
  subs r4, #1
  bpl 1b
  ldr r3, =falls_through
  blx r3
  pop {r4, pc}
  .ltorg
END(round)

FUNCTION(leaf)
  push {r4, r7}
  movs r4, #0
  movs r7, #0
  pop {r4, r7}
  bx lr
END(leaf)

/* As GCC's do, its tables describe no epilogue. */
FUNCTION(high_registers)
  .cfi_startproc
  push {r4, lr}
  .cfi_def_cfa_offset 8
  .cfi_offset lr, -4
  mov r4, r8
  mov lr, r9
  push {r4, lr}
  .cfi_def_cfa_offset 16
  bl leaf
  pop {r2, r3}
  mov r8, r2
  mov r9, r3
  pop {r4, pc}
  .cfi_endproc
END(high_registers)

FUNCTION(variadic)
  push {r0-r3}
  push {r4, lr}
  bl leaf
  pop {r4}
  pop {r3}
  add sp, #16
  bx r3
END(variadic)

FUNCTION(large_frame)
  push {r7, lr}
  ldr r7, =-576
  add sp, r7
  bl leaf
  movs r3, #9
  lsls r3, #6
  add sp, r3
  pop {r7, pc}
  .ltorg
END(large_frame)

FUNCTION(varying_frame)
  push {r7, lr}
  add r7, sp, #0
  movs r0, #16
  uxtb r0, r0
  mov r3, sp
  subs r3, r0
  mov sp, r3
  bl leaf
  mov sp, r7
  pop {r7, pc}
END(varying_frame)

FUNCTION(far_jump)
  push {r4, lr}
  bl 2f
1:pop {r4, pc}
2:bl leaf
  bl 1b
END(far_jump)

/* With -pg, the callee pops what its caller pushed. */
FUNCTION(profiled)
  push {lr}
  bl count_call
  bx lr
END(profiled)

FUNCTION(count_call)
  mov r12, lr
  pop {r3}
  mov lr, r3
  bx r12
END(count_call)

FUNCTION(choose)
  push {r4, lr}
  bl __gnu_thumb1_case_own
1:.byte 2f - 1b, 3f - 1b, 4f - 1b, 0
2:bl leaf
  b 4f
3:movs r4, #1
4:pop {r4, pc}
END(choose)

/* Returns to the case that the table after its call has for r0. */
FUNCTION(__gnu_thumb1_case_own)
  push {r2, r3}
  mov r2, lr
  subs r3, r2, #1
  ldrb r3, [r3, r0]
  adds r2, r3
  mov lr, r2
  pop {r2, r3}
  bx lr
END(__gnu_thumb1_case_own)

/* The path without a frame follows a call that does not return. */
FUNCTION(shrink_wrapped)
  cmp r0, #1
  blo 1f
  push {r4, lr}
  cmp r0, #9
  bhi 2f
  bl leaf
  pop {r4, pc}
2:bl reset_handler
1:movs r0, #0
  b leaf
END(shrink_wrapped)

FUNCTION(falls_through)
  movs r0, #0
END(falls_through)

FUNCTION(fallen_into)
  push {r0, r1}
  push {r0, lr}
  bl leaf
  ldr r3, [sp, #4]
  mov lr, r3
  add sp, #16
  bx lr
END(fallen_into)
