/* The kinds of frames that compilers and libraries make for a Cortex-M4 with its FPU. */
#include "macros.h"
CORTEX_M

FUNCTION(reset_handler)
  ldr r0, =0xe000ed88
  mov r1, #0xf << 20
  str r1, [r0]
1:bl round
  b 1b
  .ltorg
END(reset_handler)

FUNCTION(round)
  push {r4, lr}
  bl floats
  bl outlined
  movs r4, #2
1:movs r0, r4
  bl choose
  movs r0, r4
  bl multiply
  bl convert
  subs r4, #1
  bpl 1b
  pop {r4, lr}
  b.w pairs
END(round)

FUNCTION(pairs)
  strd r4, lr, [sp, #-16]!
  umull r4, lr, r0, r1
  ldrd r4, lr, [sp], #16
  bx lr
END(pairs)

FUNCTION(floats)
  str lr, [sp, #-8]!
  vpush {d8-d9}
  sub sp, #520
  bl pairs
  add sp, #512
  add sp, #8
  vpop {d8-d9}
  ldr pc, [sp], #8
END(floats)

/* Its epilogue has a symbol of its own, as clang's -Oz makes them. */
FUNCTION(outlined)
  push {r4-r9, lr}
  sub sp, #12
  bl pairs
  b.w shared_epilogue
END(outlined)

FUNCTION(shared_epilogue)
  add sp, #12
  pop {r4-r9, pc}
END(shared_epilogue)

FUNCTION(choose)
  push {r3, lr}
  tbb [pc, r0]
1:.byte (2f - 1b) / 2, (3f - 1b) / 2, (4f - 1b) / 2, 0
2:bl pairs
3:adds r0, #1
4:pop {r3, pc}
END(choose)

/* It has a subroutine that returns either to it or for it. */
FUNCTION(multiply)
  push {r4, r5, lr}
  cmp r0, #2
  it ne
  blne 1f
  mov lr, #0
.Lmiddle:
  pop {r4, r5, pc}
1:cmp r0, #1
  it eq
  bxeq lr
  pop {r4, r5, pc}
END(multiply)

/* It branches into another function, and its tables miss the push. */
FUNCTION(convert)
  .cfi_startproc
  cmp r0, #0
  it eq
  bxeq lr
  push {r4, r5, lr}
  movs r5, #0
  b .Lmiddle
  .cfi_endproc
END(convert)
