/* Built twice. The two units' 8-byte pieces alternate, and each has a line on its last byte. */
	.file 1 "crowded.S"
	.macro piece number, parity
	.section .text.piece\number\()_\parity, "axR"
	.p2align 3
piece\number\()_\parity:
	.loc 1 \number
	.nops 7
	.loc 1 1\number
	ret
	.endm

	.irp tens, 1, 2, 3, 4
	.irp ones, 0, 1, 2, 3, 4, 5, 6, 7
	piece \tens\ones, PARITY
	.endr
	.endr
	.section .note.GNU-stack, ""
