/* The kinds of frames that compilers, libraries and kernels make for RV32. */
#include "macros.h"
MEMORY(current_task: .skip 4; task: .skip 12; .skip 128; trap_stack:)

#define SAVED ra, t0, t1, s0, s1, a0
.macro each operation
  offset = 8
  .irp register, SAVED
    \operation \register, offset(sp)
    offset = offset + 4
  .endr
.endm

.macro trap handler
  la t0, \handler
  csrw mtvec, t0
  ecall
.endm

/* Starts a task as a kernel would, with zero for its return address. */
.global _start
_start:
  la sp, memory_end
  la t0, task
  sw t0, current_task, t1
  la t0, trap_stack
  csrw mscratch, t0
  la t1, run_task
  li ra, 0
  jr t1

/* Its only symbol is a local label, but it is no part of the code before it. */
.balign 4
handler_after_start:
  addi sp, sp, -32
  each sw
  call skip_call
  each lw
  addi sp, sp, 32
  mret

FUNCTION(skip_call)
  csrr t0, mepc
  addi t0, t0, 4
  csrw mepc, t0
  ret
END(skip_call)

FUNCTION(run_task)
  addi sp, sp, -16
  sw ra, 12(sp)
1:call round
  j 1b
END(run_task)

FUNCTION(round)
  jal t0, save_many
  call small_frame
  call remainder
  li a0, 0
  call choose
  li a0, 1
  call choose
  call raise
  j restore_many
END(round)

FUNCTION(small_frame)
  jal t0, save_few
  call leaf
  j restore_few
END(small_frame)

FUNCTION(leaf)
  addi a0, a0, 1
  ret
END(leaf)

/* Helpers as for -msave-restore. They share their code, and t1 tells their frames apart. */
FUNCTION(save_many)
  addi sp, sp, -32
  sw s1, 12(sp)
  li t1, 0
  j 1f
FUNCTION(save_few)
  addi sp, sp, -32
  li t1, 1
1:sw s0, 24(sp)
  sw ra, 28(sp)
  slli t1, t1, 4
  add sp, sp, t1
  jr t0
END(save_few)
END(save_many)

FUNCTION(restore_many)
  lw s1, 12(sp)
  addi sp, sp, 16
FUNCTION(restore_few)
  lw s0, 8(sp)
  lw ra, 12(sp)
  addi sp, sp, 16
  ret
END(restore_few)
END(restore_many)

/* It knows that its callee leaves t0 alone. */
FUNCTION(remainder)
  mv t0, ra
  call leaf
  jr t0
END(remainder)

FUNCTION(choose)
  addi sp, sp, -16
  sw ra, 12(sp)
  la t1, cases
  slli a0, a0, 2
  add t1, t1, a0
  lw t1, (t1)
  jr t1
1:call leaf
2:lw ra, 12(sp)
  addi sp, sp, 16
  ret
END(choose)

.section .rodata
cases: .word 1b, 2b
.text

FUNCTION(raise)
  addi sp, sp, -16
  sw ra, 12(sp)
  trap handler_with_false_tables
  trap handler_of_tasks
  trap handler_with_scratch
  trap handler_after_start
  lw ra, 12(sp)
  addi sp, sp, 16
  ret
END(raise)

/* It keeps the interrupted stack in a register, and returns to the context that its callee picks. */
.balign 4
FUNCTION(handler_with_false_tables)
  .cfi_startproc
  addi sp, sp, -32
  each sw
  csrr s0, mepc
  sw s0, (sp)
  mv s1, sp
  mv a0, sp
  .cfi_def_cfa s0, 0
  .cfi_offset ra, 0
  la sp, trap_stack
  mv s0, sp
  call pick_context
  mv sp, a0
  lw t0, (sp)
  csrw mepc, t0
  each lw
  addi sp, sp, 32
  mret
  .cfi_endproc
END(handler_with_false_tables)

FUNCTION(pick_context)
  lw t0, (a0)
  addi t0, t0, 4
  sw t0, (a0)
  ret
END(pick_context)

/* It keeps the interrupted stack in the current task, and has labels in place of a size. */
.balign 4
.global handler_of_tasks
handler_of_tasks:
  addi sp, sp, -32
  each sw
  lw t0, current_task
  sw sp, (t0)
  csrr t0, mepc
  addi t0, t0, 4
  sw t0, (sp)
  beqz t0, resume_task
on_trap_stack:
  la sp, trap_stack
  call small_frame
/* A second entry, for a task that has never run. */
FUNCTION(start_task)
  li t1, 0
resume_task:
  lw t0, current_task
  lw sp, (t0)
  lw t0, (sp)
  csrw mepc, t0
  each lw
  addi sp, sp, 32
  mret

.balign 4
FUNCTION(handler_with_scratch)
  csrrw sp, mscratch, sp
  addi sp, sp, -32
  each sw
  call skip_call
  each lw
  addi sp, sp, 32
  csrrw sp, mscratch, sp
  mret
END(handler_with_scratch)
