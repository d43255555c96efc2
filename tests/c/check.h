/* The harness of the C tests. Each test runs in a process of its own, in an empty folder, and
 * ends at its first failed check. */
#ifndef CHECK_H
#define CHECK_H

#include <plait.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define NAMES(...) ((const char *[]){__VA_ARGS__})
#define VALUES(...) ((plait_value *[]){__VA_ARGS__})

/* Defines a test, which main finds by itself. */
#define TEST(name)                                                                       \
    static void name(void);                                                              \
    __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); } \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, "%s", #condition))
#define OK(call) check_status(__FILE__, __LINE__, call, PLAIT_OK, (const char *[]){NULL})

/* Checks that a call fails with the code, and that its message holds each of the texts. */
#define FAILS(call, code, ...) \
    check_status(__FILE__, __LINE__, call, code, (const char *[]){__VA_ARGS__, NULL})
#define INVALID(call, ...) FAILS(call, PLAIT_INVALID_ARGUMENT, __VA_ARGS__)

void add_test(const char *name, void (*body)(void));
__attribute__((noreturn, format(printf, 3, 4))) void fail(const char *file, int line,
                                                          const char *format, ...);
void check_status(const char *file, int line, plait_status *status, plait_code code,
                  const char *const *texts);

/* Runs a function in a forked child. */
pid_t start_child(void (*body)(void));

/* Waits for a child, and returns whether it ended well. A child that hangs is killed. */
bool child_passed(pid_t child);

pthread_t start_thread(void *(*body)(void *), void *argument);
void join_thread(pthread_t thread);

/* Counters that threads share. */
int count_of(const int *counter);
void count_up(int *counter);
void await_count(const int *counter, int count);

/* Gives other threads the time to do what they must not. */
void linger(void);

typedef struct {
    unsigned char *data;
    size_t size;
} bytes;

bytes read_file(const char *path);
void write_file(const char *path, const void *data, size_t size);
int files_in(const char *folder);

plait_value *wrap_floats(const float *data, int64_t rows, int64_t columns);
plait_tensor describe(const plait_value *value);

/* Make and read a matrix of one element. */
plait_value *wrap_number(float number);
float number_in(const plait_value *value);

plait_options *options_with(const char *key, const char *value);
plait_run_options *new_run_options(void);
plait_run_options *run_options_with(plait_state *state);

/* Sets a soft limit of setrlimit, and returns what it was. */
size_t set_limit(int resource, size_t limit);

/* Returns a number of /proc/self/status, such as "Threads:", or "VmRSS:" in KiB. */
long process_figure(const char *key);

/* Returns the bytes that malloc has given out. */
size_t allocated(void);

#endif /* CHECK_H */
