/* Arm MPS2 AN385, a Cortex-M3 board that QEMU models. */
MEMORY {
  flash (rx) : ORIGIN = 0x00000000, LENGTH = 256K
  ram (rw)   : ORIGIN = 0x20000000, LENGTH = 64K
}
ENTRY(reset_handler)
SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > flash
  .text : ALIGN(8) { _stext = .; *(.text*) . = ALIGN(4); _etext = .; } > flash
  .rodata : { *(.rodata*) } > flash
  .bss : { *(.bss*) } > ram
  _stack_top = ORIGIN(ram) + LENGTH(ram);
}
