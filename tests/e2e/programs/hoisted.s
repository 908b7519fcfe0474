# main calls an inlined `tick` three times, and one instruction of it was moved ahead of the loop.
  .file 1 "hoisted.c"
  .text
  .globl main
  .type main, @function
main:
  .cfi_startproc
  .loc 1 1
  mov $3, %ecx
.Lhoisted:
  mov $1, %edx
.Lhoisted_end:
  xor %eax, %eax
.Lentry:
  sub %edx, %ecx
.Lentry_end:
  jnz .Lentry
  ret
  .cfi_endproc
.Lend:
  .size main, . - main

  .section .debug_abbrev
.Lshapes:
  .byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x01, 0x10, 0x17, 0, 0  # A unit: its code and lines.
  .byte 2, 0x2e, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x01, 0, 0  # A function: its name and code.
  .byte 3, 0x1d, 0, 0x03, 0x08, 0x52, 0x01, 0x55, 0x17, 0, 0  # A call: name, entry and ranges.
  .byte 0

  .section .debug_info
  .long .Lunit_end - . - 4
  .short 4
  .long .Lshapes
  .byte 8, 1
  .quad main, .Lend
  .long .Llines
  .byte 2
  .asciz "main"
  .quad main, .Lend
  .byte 3
  .asciz "tick"
  .quad .Lentry
  .long .Lranges
  .byte 0, 0
.Lunit_end:

  .section .debug_ranges
.Lranges:
  .quad .Lhoisted - main, .Lhoisted_end - main, .Lentry - main, .Lentry_end - main, 0, 0

  .section .debug_line
.Llines:
  .section .note.GNU-stack, "", @progbits
