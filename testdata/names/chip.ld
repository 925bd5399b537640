rom_delay = 0x10000101;
rom_copy = 0x10000141;
UART_BASE = 0x40001000;
__stack_top = 0x20008000;
_eronly = 0x08004000;
SECTIONS {
  .text 0x08000000 : { *(.text*) }
  .fast : { __fast_start = .; *(.fast) }
  .bss 0x20000000 : { *(.bss*) }
}
