/* Times the runs of a tiny model from C, as calls.py describes. */
#include <math.h>
#include <plait.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BLOCKS = 200, RUNS = 200 };

static const int64_t shape[] = {4};
static const float x[] = {1, 2, 3, 4};
static float y[4];
static plait_session *session;
static plait_value *kept_input, *kept_output;

static void check(plait_status *status) {
    if (!status) return;
    fprintf(stderr, "%s\n", plait_status_message(status));
    exit(EXIT_FAILURE);
}

static float with_new_values(void) {
    plait_value *input, *output = NULL;
    plait_tensor result = {.struct_size = sizeof result};
    check(plait_value_wrap(PLAIT_FLOAT32, shape, 1, x, sizeof x, &input));
    check(plait_session_run(session, NULL, NULL, &input, 1, NULL, &output, 1));
    check(plait_value_tensor(output, &result));
    float last = ((const float *)result.data)[3];
    plait_value_release(output);
    plait_value_release(input);
    return last;
}

static float with_kept_values(void) {
    check(plait_session_run(session, NULL, NULL, &kept_input, 1, NULL, &kept_output, 1));
    return y[3];
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static void report(const char *way, float (*run)(void)) {
    double best = INFINITY;
    for (int block = 0; block < BLOCKS; block++) {
        double start = nanoseconds();
        for (int i = 0; i < RUNS; i++) {
            if (run() != 8) check(plait_status_create(PLAIT_RUN_FAILED, "the result is wrong"));
        }
        best = fmin(best, nanoseconds() - start);
    }
    printf("%s %.0f\n", way, best / RUNS);
}

int main(int argc, char **argv) {
    plait_options *options;
    check(plait_options_create(&options));
    check(plait_options_set(options, "threads", "1"));
    check(plait_session_open(argv[argc - 1], options, &session));
    check(plait_value_wrap(PLAIT_FLOAT32, shape, 1, x, sizeof x, &kept_input));
    check(plait_value_wrap(PLAIT_FLOAT32, shape, 1, y, sizeof y, &kept_output));
    report("new", with_new_values);
    report("kept", with_kept_values);
}
