/* A microcontroller of 128 KB and 64 KB, at the addresses of QEMU's mps2-an386 board. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 128K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 64K
}

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(4); } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .data : { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    .bss : { bss_start = .; *(.bss*) *(COMMON) . = ALIGN(8); bss_end = .; } > RAM
    data_image = LOADADDR(.data);
    end = bss_end; /* where the C library's heap begins */
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
