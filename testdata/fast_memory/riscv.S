/* No linker can lengthen `jal`, so `trap_work` has to stay near. */
    .section .vectors, "ax"
    .global start
start:
    la sp, stack_top
    call reset

    .text
    .global trap
trap:
    jal zero, trap_work
