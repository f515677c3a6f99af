/* Labels the samples on standard input.
 *
 *     cc -O2 {{ name }}.c {{ name }}_example.c -lm -o example
 *     ./example < samples.csv
 *
 * Each line in is acc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z in g and rad/s, at HAR_RATE lines a
 * second. The last three may be left out. Each line out is end,activity,probability, with the
 * window's end in seconds. With --all, there follow its steps, the activity's number, and the
 * network's probability for each class.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "{{ name }}.h"

#define SPACES " \t\r\n"

static const char HEADER[] = "acc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z";
static const char BYTE_ORDER_MARK[] = "\357\273\277";

static har_recogniser har;

/* How many numbers the line holds between commas, or -1 if it holds anything else. */
static int read_numbers(const char *text, float numbers[6]) {
    for (int count = 1; count <= 6; ++count) {
        char *end;
        numbers[count - 1] = strtof(text, &end);
        if (end == text) {
            return -1;
        }
        text = end + strspn(end, SPACES);
        if (*text != ',') {
            return *text ? -1 : count;
        }
        ++text;
    }
    return -1;
}

/* A name stays one cell of text, even if it has a comma or begins like a formula. */
static void print_cell(const char *name) {
    const char *quote = strpbrk(name, ",\"\r\n") ? "\"" : "";
    printf("%s%s", quote, strspn(name + strspn(name, SPACES), "=+-@") ? "'" : "");
    for (; *name; ++name) {
        if (*name == '"') {
            putchar('"'); /* CSV doubles it */
        }
        putchar(*name);
    }
    printf("%s", quote);
}

static void print_answer(long samples, const har_answer *answer, int all) {
    printf("%.2f,", (double)samples / HAR_RATE);
    print_cell(har_activity_names[answer->activity]);
    printf(",%.5f", (double)answer->probability);
    if (all) {
        printf(",%d,%d", answer->steps, (int)answer->activity);
        for (int number = 0; number < HAR_CLASSES; ++number) {
            printf(",%.7f", (double)answer->probabilities[number]);
        }
    }
    printf("\n");
    fflush(stdout);
}

int main(int argc, char **argv) {
    int all = argc == 2 && strcmp(argv[1], "--all") == 0;
    long lines = 0, samples = 0;
    char line[512];

    if (argc > 1 && !all) {
        fprintf(stderr, "usage: %s [--all] < samples.csv\n", argv[0]);
        return 2;
    }
    har_init(&har);
    while (fgets(line, sizeof line, stdin)) {
        const char *text = line + (strncmp(line, BYTE_ORDER_MARK, 3) ? 0 : 3);
        size_t length = strcspn(text, "\r\n");
        int is_empty = strspn(text, SPACES ",") >= length;
        int is_header = text[0] == 'a' && strncmp(text, HEADER, length) == 0;
        float numbers[6];
        har_answer answer;

        ++lines;
        if (is_empty || is_header) {
            continue;
        }
        int count = read_numbers(text, numbers);
        if (count != 3 && count != 6) {
            fprintf(stderr, "line %ld should be numbers between commas: %s\n", lines, HEADER);
            return 2;
        }
        ++samples;
        if (har_push(&har, numbers, count == 6 ? numbers + 3 : NULL, &answer)) {
            print_answer(samples, &answer, all);
        }
    }
    return 0;
}
