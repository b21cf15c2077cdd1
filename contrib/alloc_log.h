/* Writes the allocation log that gives symconv the types of heap blocks.
 *
 *     struct node *n = malloc(sizeof *n);
 *     log_alloc(n, sizeof *n, "node");
 *     ...
 *     log_free(n);
 *     free(n);
 *
 * Under Valgrind the lines go into its log, in order with lackey's trace. Otherwise they are
 * appended to the file that the environment variable ALLOC_LOG names, if it names one.
 */
#ifndef SYMCONV_ALLOC_LOG_H
#define SYMCONV_ALLOC_LOG_H

#include <stdio.h>
#include <stdlib.h>
#include <valgrind/valgrind.h>

static FILE *alloc_log_file;

__attribute__((constructor)) static void alloc_log_open(void) {
    const char *path = getenv("ALLOC_LOG");
    /* One write for each line, so that threads and source files can share the log. */
    if (path && (alloc_log_file = fopen(path, "a"))) setvbuf(alloc_log_file, NULL, _IOLBF, BUFSIZ);
}

#define ALLOC_LOG_PRINT(...)                                           \
    do {                                                               \
        if (RUNNING_ON_VALGRIND) VALGRIND_PRINTF(__VA_ARGS__);         \
        else if (alloc_log_file) fprintf(alloc_log_file, __VA_ARGS__); \
    } while (0)

__attribute__((noinline, unused))
static void log_alloc(void *block, size_t size, const char *type) {
    ALLOC_LOG_PRINT("alloc %p %lu %s\n", block, (unsigned long)size, type);
}

__attribute__((noinline, unused))
static void log_free(void *block) { ALLOC_LOG_PRINT("free %p\n", block); }

#endif
