/* The script of each board says where its memories are. They are too far apart for a plain call. */
SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > FLASH
  .fast : ALIGN(8) {
    fast_start = .;
    INCLUDE fast.ld
    fast_end = .;
  } > FAST AT> FLASH
  fast_load = LOADADDR(.fast);
  .text : { *(.text .text.*) } > FLASH
  .rodata : { *(.rodata* .srodata*) } > FLASH
  .bss : { *(.bss* .sbss*) } > RAM
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  /DISCARD/ : { *(.ARM.exidx* .eh_frame) }
}
