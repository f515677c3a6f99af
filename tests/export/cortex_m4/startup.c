/* Starts the example on a bare Cortex-M4F, with QEMU's semihosting for its input and output.
 * Afterwards it prints how much RAM was ever written to, the stack and the heap included.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define COPROCESSOR_ACCESS (*(volatile unsigned *)0xE000ED88)
#define FULL_ACCESS_TO_FPU (0xFu << 20)
#define PAINT 0xA5C3F00Du

extern unsigned data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];
void initialise_monitor_handles(void);
int main(int argc, char **argv);

void reset(void) {
    char *arguments[] = {"example", "--all"};
    volatile unsigned *word, *stack;

    COPROCESSOR_ACCESS |= FULL_ACCESS_TO_FPU;
    memcpy(data_start, data_image, (data_end - data_start) * sizeof *word);
    memset(bss_start, 0, (bss_end - bss_start) * sizeof *word);
    __asm__ volatile("mov %0, sp" : "=r"(stack));
    for (word = bss_end; word < stack; ++word) {
        *word = PAINT;
    }

    initialise_monitor_handles();
    int status = main(2, arguments);

    for (word = sbrk(0); *word == PAINT; ++word) {
    }
    long untouched = (char *)word - (char *)sbrk(0);
    fprintf(stderr, "%ld\n", (char *)stack_top - (char *)data_start - untouched);
    _exit(status);
}

__attribute__((section(".vectors"), used)) static const struct {
    unsigned *stack;
    void (*reset)(void);
} vectors = {stack_top, reset};
