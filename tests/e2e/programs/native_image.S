// Java as GraalVM's native-image compiles and describes it, assembled to the layout that its
// sources document: a unit for each class, methods declared in their class and located outside it,
// parameters tied to their declarations by DW_AT_specification, fields that count from the heap's
// base in r14, no frame pointers, and unwinding in .debug_frame alone.
//
//     Resource.java   10  String greeting(String name, int times) {
//                     11    return Text.pad(name, 40L);
//                     20  static void main(String[] arguments) {
//                     21    resource.greeting("Zoë", 3);
//                     22    resource.greeting("日本🎌", -1);
//     Text.java        5  static String pad(String text, long width) {
//                      6    finish();
//
// With HASHED, the symbols are those of the versions before 23.

#ifdef HASHED
#define GREETING "Resource_greeting_9651200ff2a1b7dbd4e7c1a0b8a7f1f3c5d6e7f8"
#define MAIN "Resource_main_3bc9b2d0c1e5f4a69788796a5b4c3d2e1f001122"
#define PAD "Text_pad_0123456789abcdef0123456789abcdef01234567"
#else
#define GREETING "_ZN17org.acme.Resource8greetingEJP16java.lang.StringS1_i"
#define MAIN "_ZN17org.acme.Resource4mainEJvP18java.lang.String[]"
#define PAD "_ZN13org.acme.Text3padEJP16java.lang.StringS1_l"
#endif

  .cfi_sections .debug_frame
  .file 1 "org/acme/Resource.java"
  .file 2 "org/acme/Text.java"

  .text
  .type GREETING, @function
GREETING:
.Lgreeting:
  .cfi_startproc
  .loc 1 10
  sub $40, %rsp
  .cfi_def_cfa_offset 48
  mov %rdi, 8(%rsp)
  mov %rsi, 16(%rsp)
  mov %edx, 24(%rsp)
.Lpad:
  .loc 2 6
  mov %edx, %edi
  xor %esi, %esi
  call finish
.Lpad_end:
  .loc 1 11
  add $40, %rsp
  .cfi_def_cfa_offset 8
  ret
  .cfi_endproc
.Lgreeting_end:
  .size GREETING, . - .Lgreeting

  .type MAIN, @function
MAIN:
.Lmain:
  .cfi_startproc
  .loc 1 20
  sub $8, %rsp
  .cfi_def_cfa_offset 16
  .loc 1 21
  lea (.Lresource - .Lheap)(%r14), %rdi
  lea (.Lzoe - .Lheap)(%r14), %rsi
  mov $3, %edx
  call .Lgreeting
  .loc 1 22
  lea (.Lresource - .Lheap)(%r14), %rdi
  lea (.Ljapan - .Lheap)(%r14), %rsi
  mov $-1, %edx
  call .Lgreeting
  .loc 1 23
  add $8, %rsp
  .cfi_def_cfa_offset 8
  ret
  .cfi_endproc
.Lmain_end:
  .size MAIN, . - .Lmain

  .globl run_java
  .type run_java, @function
run_java:
  .cfi_startproc
  push %r14
  .cfi_def_cfa_offset 16
  .cfi_offset r14, -16
  lea .Lheap(%rip), %r14
  xor %edi, %edi
  call .Lmain
  pop %r14
  .cfi_def_cfa_offset 8
  ret
  .cfi_endproc
  .size run_java, . - run_java

  .section .svm_heap, "a"
.Lheap: .quad 0
.Lresource: .quad 0
.Lzoe: .quad 0, .Lzoe_bytes - .Lheap, 0
.Lzoe_bytes: .long 0, 0, 0, 3
  .byte 'Z', 'o', 0xeb
  .balign 8
.Ljapan: .quad 0, .Ljapan_bytes - .Lheap, 1
.Ljapan_bytes: .long 0, 0, 0, 8
  .short 0x65e5, 0x672c, 0xd83c, 0xdf8c

// The shapes of entries: a tag, whether it has children, and pairs of an attribute and a form.
.macro shape name, tag, children, pairs:vararg
  .set shapes, shapes + 1
  .set \name, shapes
  .uleb128 shapes, \tag, \children, \pairs, 0, 0
.endm

#define NAME 0x03, 0x08
#define TYPE 0x49, 0x10
#define SIZE 0x0b, 0x0b
#define CODE 0x11, 0x01, 0x12, 0x01
#define IS_DECLARATION 0x3c, 0x0c
#define SPECIFICATION 0x47, 0x10

  .section .debug_abbrev
.Lshapes:
  .set shapes, 0
  shape builtin_unit, 0x11, 1, 0x13, 0x0b, NAME
  shape class_unit, 0x11, 1, 0x13, 0x0b, NAME, 0x1b, 0x08, CODE, 0x10, 0x17
  shape primitive, 0x24, 0, NAME, SIZE, 0x3e, 0x0b
  shape layout, 0x02, 1, NAME, SIZE
  shape indirect_layout, 0x02, 1, NAME, SIZE, 0x50, 0x18
  shape super, 0x1c, 0, TYPE, 0x38, 0x0b
  shape field, 0x0d, 0, NAME, TYPE, 0x38, 0x0b
  shape elements, 0x01, 0, SIZE, TYPE
  shape pointer, 0x0f, 0, SIZE, TYPE
  shape method, 0x2e, 1, NAME, 0x6e, 0x08, 0x3a, 0x05, 0x3b, 0x05, IS_DECLARATION
  shape receiver, 0x05, 0, NAME, TYPE, 0x34, 0x0c, IS_DECLARATION
  shape parameter, 0x05, 0, NAME, TYPE, IS_DECLARATION
  shape method_location, 0x2e, 1, CODE, SPECIFICATION
  shape parameter_location, 0x05, 0, SPECIFICATION, 0x02, 0x17
  shape lost_parameter, 0x05, 0, SPECIFICATION
  shape abstract_method, 0x2e, 1, 0x20, 0x0b, SPECIFICATION
  shape inlined_method, 0x1d, 1, 0x31, 0x10, CODE, 0x58, 0x06, 0x59, 0x06
  .byte 0

.macro begin_unit end
  .long \end - . - 4
  .short 4
  .long .Lshapes
  .byte 8
.endm

.macro named shape, name
  .byte \shape
  .asciz "\name"
.endm

.macro typed shape, name, type, rest:vararg
  named \shape, "\name"
  .long \type
  .byte \rest
.endm

.macro pointer_to type
  .byte pointer, 8
  .long \type
.endm

.macro declare name, symbol, file, line
  named method, \name
  .asciz "\symbol"
  .short \file, \line
  .byte 1
.endm

.macro locate declaration, list
  .byte parameter_location
  .long \declaration, \list
.endm

#define JAVA 0x0b

  .section .debug_info
  begin_unit .Lbuiltin_end
  .byte builtin_unit, JAVA
  .asciz "JAVA"
.Lbyte: named primitive, byte
  .byte 1, 5
.Lint: named primitive, int
  .byte 4, 5
.Llong: named primitive, long
  .byte 8, 5
.Lbyte_elements: .byte elements, 0
  .long .Lbyte
.Lbytes_layout: named layout, "byte[]"
  .byte 16
  typed field, len, .Lint, 12
  typed field, data, .Lbyte_elements, 16
  .byte 0
.Lindirect_bytes_layout: named indirect_layout, "_z_.byte[]"
  // The object's address; unless that is null, add r14.
  .byte 16, 10, 0x97, 0x12, 0x30, 0x29, 0x28, 3, 0, 0x7e, 0, 0x22
  .byte super
  .long .Lbytes_layout
  .byte 0, 0
.Lindirect_bytes: pointer_to .Lindirect_bytes_layout
.Lstring_layout: named layout, "java.lang.String"
  .byte 24
  typed field, value, .Lindirect_bytes, 8
  typed field, coder, .Lbyte, 16
  .byte 0
.Lstring: pointer_to .Lstring_layout
.Lstrings_layout: named layout, "java.lang.String[]"
  .byte 16, 0
.Lstrings: pointer_to .Lstrings_layout
  .byte 0
.Lbuiltin_end:

  begin_unit .Ltext_end
  .byte class_unit, JAVA
  .asciz "org/acme/Text.java", "sources"
  .quad 0, 0
  .long .Llines
  named layout, "org.acme.Text"
  .byte 8
.Lpad_method: declare pad, PAD, 2, 5
  typed parameter, text, .Lstring, 1
  typed parameter, width, .Llong, 1
  .byte 0, 0, 0
.Ltext_end:

  begin_unit .Lresource_end
  .byte class_unit, JAVA
  .asciz "org/acme/Resource.java", "sources"
  .quad .Lgreeting, .Lmain_end
  .long .Llines
.Lresource_layout: named layout, "org.acme.Resource"
  .byte 8
.Lgreeting_method: declare greeting, GREETING, 1, 10
.Lthis: typed receiver, this, .Lresource_pointer, 1, 1
.Lname: typed parameter, name, .Lstring, 1
.Ltimes: typed parameter, times, .Lint, 1
  .byte 0
.Lmain_method: declare main, MAIN, 1, 20
.Larguments: typed parameter, arguments, .Lstrings, 1
  .byte 0, 0
.Lresource_pointer: pointer_to .Lresource_layout

.Labstract_pad: .byte abstract_method, 1
  .long .Lpad_method
.Ltext: typed parameter, text, .Lstring, 1
.Lwidth: typed parameter, width, .Llong, 1
  .byte 0

  .byte method_location
  .quad .Lgreeting, .Lgreeting_end
  .long .Lgreeting_method
  locate .Lthis, .Lthis_list
  locate .Lname, .Lname_list
  locate .Ltimes, .Ltimes_list
  .byte inlined_method
  .long .Labstract_pad
  .quad .Lpad, .Lpad_end
  .long 1, 11
  locate .Ltext, .Lname_list
  locate .Lwidth, .Lwidth_list
  .byte 0, 0

  .byte method_location
  .quad .Lmain, .Lmain_end
  .long .Lmain_method
  .byte lost_parameter
  .long .Larguments
  .byte 0, 0
.Lresource_end:

// In a register up to the inlined call, and from there in a slot above rsp.
.macro spilled register, slot
  .quad -1, .Lgreeting
  .quad 0, .Lpad - .Lgreeting
  .byte 1, 0, 0x50 + \register
  .quad .Lpad - .Lgreeting, .Lpad_end - .Lgreeting
  .byte 2, 0, 0x77, \slot
  .quad 0, 0
.endm

  .section .debug_loc
.Lthis_list: spilled 5, 8
.Lname_list: spilled 4, 16
.Ltimes_list: spilled 1, 24
.Lwidth_list:
  .quad -1, .Lgreeting, .Lpad - .Lgreeting, .Lpad_end - .Lgreeting
  .byte 10, 0, 0x9e, 8
  .quad 40, 0, 0

  .section .debug_line
.Llines:
  .section .note.GNU-stack, "", @progbits
