/* QEMU's virt board for RISC-V starts at the beginning of its memory. */
SECTIONS {
  .text 0x80000000 : { KEEP(*(.init)) *(.text*) }
  .rodata : { *(.rodata* .srodata*) }
  .eh_frame : { KEEP(*(.eh_frame)) }
  .data : ALIGN(4096) { *(.data* .sdata*) }
  .bss : { *(.bss* .sbss*) }
}
