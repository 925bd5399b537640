    .text
    .globl start, _first, _second_of_two
start:
    call _second_of_two
    .p2align 4
_first:
    .skip 15, 0x90
    ret
_second_of_two:
    .skip 31, 0x90
    ret
