# A unit whose ranges leave out a function that its line table runs across. GNAT writes such units.
	.file 1 "gap.adb"
	.text
	.globl _start
	.type _start, @function
_start:
	.loc 1 10
	ret
	.type between, @function
between:
	ret
	.type last, @function
last:
	.loc 1 20
	ret
.Lend:

	.section .debug_abbrev
	.uleb128 1, 0x11, 0	# A compilation unit without children,
	.uleb128 0x55, 0x17	# with ranges
	.uleb128 0x10, 0x17	# and lines.
	.uleb128 0, 0, 0

	.section .debug_info
	.long 2f - 1f
1:	.short 4
	.long 0
	.byte 8, 1
	.long 0, 0
2:

	.section .debug_ranges
	.quad _start, between, last, .Lend, 0, 0

	.section .debug_line
