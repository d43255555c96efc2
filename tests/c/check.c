#include "check.h"

#include <dirent.h>
#include <ftw.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define HANG_SECONDS 120

static struct {
    const char *name;
    void (*body)(void);
} tests[64];
static size_t test_count;

void add_test(const char *name, void (*body)(void)) {
    CHECK(test_count < COUNT(tests));
    tests[test_count].name = name;
    tests[test_count++].body = body;
}

void fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

void check_status(const char *file, int line, plait_status *status, plait_code code,
                  const char *const *texts) {
    const char *message = plait_status_message(status);
    if (plait_status_code(status) != code) {
        fail(file, line, "code %d, expected %d: %s", plait_status_code(status), code, message);
    }
    for (; *texts; texts++) {
        if (!strstr(message, *texts)) fail(file, line, "<%s> lacks <%s>", message, *texts);
    }
    plait_status_release(status);
}

pid_t start_child(void (*body)(void)) {
    fflush(NULL);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child > 0) return child;
    alarm(HANG_SECONDS);
    body();
    fflush(NULL);
    _exit(EXIT_SUCCESS);
}

bool child_passed(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status)) fprintf(stderr, "%s\n", strsignal(WTERMSIG(status)));
    return status == 0;
}

pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

void join_thread(pthread_t thread) { CHECK(pthread_join(thread, NULL) == 0); }

int count_of(const int *counter) { return __atomic_load_n(counter, __ATOMIC_SEQ_CST); }

void count_up(int *counter) { __atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST); }

void await_count(const int *counter, int count) {
    while (count_of(counter) < count) usleep(200);
}

void linger(void) { usleep(50 * 1000); }

bytes read_file(const char *path) {
    struct stat about;
    FILE *file = fopen(path, "rb");
    CHECK(file && fstat(fileno(file), &about) == 0);
    bytes content = {malloc((size_t)about.st_size), (size_t)about.st_size};
    CHECK(content.data && fread(content.data, 1, content.size, file) == content.size);
    fclose(file);
    return content;
}

void write_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

int files_in(const char *path) {
    DIR *folder = opendir(path);
    int count = -2; /* for "." and ".." */
    CHECK(folder);
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

plait_value *wrap_floats(const float *data, int64_t rows, int64_t columns) {
    plait_value *value;
    OK(plait_value_wrap(PLAIT_FLOAT32, (int64_t[]){rows, columns}, 2, data,
                        (size_t)(rows * columns) * sizeof *data, &value));
    return value;
}

plait_tensor describe(const plait_value *value) {
    plait_tensor tensor = {.struct_size = sizeof tensor};
    OK(plait_value_tensor(value, &tensor));
    return tensor;
}

plait_value *wrap_number(float number) {
    float *memory = malloc(sizeof number);
    CHECK(memory);
    *memory = number;
    return wrap_floats(memory, 1, 1);
}

float number_in(const plait_value *value) {
    plait_tensor tensor = describe(value);
    CHECK(tensor.type == PLAIT_FLOAT32 && tensor.bytes == sizeof(float));
    return *(const float *)tensor.data;
}

plait_options *options_with(const char *key, const char *value) {
    plait_options *options;
    OK(plait_options_create(&options));
    OK(plait_options_set(options, key, value));
    return options;
}

plait_run_options *new_run_options(void) {
    plait_run_options *run_options;
    OK(plait_run_options_create(&run_options));
    return run_options;
}

plait_run_options *run_options_with(plait_state *state) {
    plait_run_options *run_options = new_run_options();
    OK(plait_run_options_set_state(run_options, state));
    return run_options;
}

size_t set_limit(int resource, size_t limit) {
    struct rlimit usual;
    CHECK(getrlimit(resource, &usual) == 0);
    CHECK(setrlimit(resource, &(struct rlimit){limit, usual.rlim_max}) == 0);
    return usual.rlim_cur;
}

long process_figure(const char *key) {
    char text[8192] = "";
    FILE *file = fopen("/proc/self/status", "r");
    CHECK(file && fread(text, 1, sizeof text - 1, file) && fclose(file) == 0 && strstr(text, key));
    return atol(strstr(text, key) + strlen(key));
}

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void);
size_t allocated(void) { return __sanitizer_get_current_allocated_bytes(); }

/* Plait must see malloc fail. Tests leave what they make to the end of their process. */
const char *__asan_default_options(void) { return "allocator_may_return_null=1:detect_leaks=0"; }
#else
size_t allocated(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }
#endif

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

int main(void) {
    bool all_passed = true;
    for (size_t i = 0; i < test_count; i++) {
        char folder[] = "scratch.XXXXXX";
        CHECK(mkdtemp(folder) && chdir(folder) == 0);
        bool passed = child_passed(start_child(tests[i].body));
        CHECK(chdir("..") == 0 && nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
        printf("%-4s %s\n", passed ? "ok" : "FAIL", tests[i].name);
        all_passed &= passed;
    }
    return all_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
