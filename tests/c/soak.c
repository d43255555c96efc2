/* `make soak`: a long life in a host. Every result is checked, and nothing may pile up. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "digits.h"
#include "gate.h"

enum { THREADS = 8, ROUNDS = 10, RUNS = 1000000, CYCLES = 1000, MOST_SECONDS = 1200 };

/* What the process holds. */
typedef struct {
    long kibibytes, threads, descriptors, mappings;
} holdings;

static holdings weigh(const char *when, int number) {
    holdings now = {process_figure("VmRSS:"), process_figure("Threads:"), files_in("/proc/self/fd") - 1, 0};
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;) now.mappings += c == '\n';
    fclose(maps);
    printf("%9d %-22s %7.1f MiB %3ld threads %3ld descriptors %4ld mappings\n", number, when,
           (double)now.kibibytes / 1024, now.threads, now.descriptors, now.mappings);
    fflush(stdout);
    return now;
}

/* Caches fill in the first two rounds. After those, Go's heap still rises and falls by a few
 * megabytes, and Go keeps the most threads that it has needed at once. */
static void check_flat(void (*round)(void), const char *what, int each) {
    holdings settled = {0};
    alarm(MOST_SECONDS);
    for (int i = 1; i <= ROUNDS; i++) {
        round();
        holdings now = weigh(what, i * each);
        if (i <= 2) settled = now;
        CHECK(now.kibibytes <= settled.kibibytes + 8192 && now.descriptors == settled.descriptors);
        CHECK(now.threads <= settled.threads + THREADS && now.mappings <= settled.mappings + 8 * THREADS);
    }
}

enum { SIDE = 64, MOST_ROWS = 300, WIDE = 4096 };
static float numbers[MOST_ROWS * SIDE + WIDE];

/* Runs a model that gives its input plus a number, on some rows from some place among the numbers. */
static void check_sum(plait_session *session, unsigned *seed, int rows, int columns, float added) {
    const float *x = numbers + rand_r(seed) % SIDE;
    plait_value *input = wrap_floats(x, rows, columns), *output = NULL;
    OK(plait_session_run(session, NULL, NULL, &input, 1, NULL, &output, 1));
    plait_tensor y = describe(output);
    CHECK(y.shape[0] == rows && y.shape[1] == columns);
    for (int i = 0; i < rows * columns; i++) CHECK(((float *)y.data)[i] == x[i] + added);
    plait_value_release(output);
    plait_value_release(input);
}

__attribute__((constructor)) static void count_numbers(void) {
    for (size_t i = 0; i < COUNT(numbers); i++) numbers[i] = (float)i;
}

/* The sessions that all threads share. */
static plait_session *digits, *product, *loop, *recurrence, *lookup;

/* What each thread has for itself, but for `fickle`, which the others cancel. */
typedef struct {
    unsigned seed;
    plait_run_options *fickle, *hasty, *carrying;
    plait_state *state;
    plait_queue *queue;
    float carried;
    int called_back;
} caller;

static caller callers[THREADS];
static int outcomes[PLAIT_DEVICE_ERROR + 1]; /* of the runs that fail, by their code */

static int below(caller *c, int limit) { return rand_r(&c->seed) % limit; }

static void expect(plait_status *status, plait_code code, const char *text) {
    FAILS(status, code, text);
    count_up(&outcomes[code]);
}

static void run_digits(caller *c) {
    int first = below(c, 10);
    classify(digits, first, 1 + below(c, 10 - first));
}

static void run_product(caller *c) { check_sum(product, &c->seed, below(c, MOST_ROWS), SIDE, 0); }

static plait_status *run_loop(plait_run_options *options, int64_t trips) {
    plait_value *inputs[] = {NULL, wrap_floats(&numbers[2], 1, 1)}, *y = NULL;
    OK(plait_value_wrap(PLAIT_INT64, NULL, 0, &trips, sizeof trips, &inputs[0]));
    plait_status *status = plait_session_run(loop, options, NULL, inputs, 2, NULL, &y, 1);
    CHECK(status ? !y : number_in(y) == 2 * ((float)trips + 1));
    plait_value_release(y);
    plait_value_release(inputs[0]);
    plait_value_release(inputs[1]);
    return status;
}

/* The flag may be set before this run, during it, or not at all. */
static void run_and_cancel_another(caller *c) {
    OK(plait_run_options_set_cancelled(callers[below(c, THREADS)].fickle, below(c, 4) == 0));
    plait_status *status = run_loop(c->fickle, below(c, 100));
    if (status) expect(status, PLAIT_CANCELLED, "cancelled");
}

static void run_past_the_deadline(caller *c) {
    expect(run_loop(c->hasty, INT64_MAX), PLAIT_DEADLINE_EXCEEDED, "deadline");
}

static void run_a_wrong_shape(caller *c) {
    plait_value *input = wrap_floats(numbers, 1 + below(c, 9), below(c, 64)), *output = NULL;
    expect(plait_session_run(digits, NULL, NULL, &input, 1, NULL, &output, 1),
           PLAIT_INVALID_ARGUMENT, "pixels");
    plait_value_release(input);
}

static void run_a_lookup_that_may_miss(caller *c) {
    int64_t rows = 1 + below(c, 50), index = below(c, 100);
    plait_value *inputs[] = {wrap_floats(numbers, rows, 1), NULL}, *y = NULL;
    OK(plait_value_wrap(PLAIT_INT64, NULL, 0, &index, sizeof index, &inputs[1]));
    plait_status *status = plait_session_run(lookup, NULL, NULL, inputs, 2, NULL, &y, 1);
    if (index >= rows) expect(status, PLAIT_RUN_FAILED, "Gather");
    else CHECK(!status && number_in(y) == (float)index);
    plait_value_release(y);
    plait_value_release(inputs[0]);
    plait_value_release(inputs[1]);
}

/* Its custom operator refuses a negative input, which must leave the state as it was. */
static void run_with_a_state(caller *c) {
    float x = (float)below(c, 8) - 1;
    plait_value *input = wrap_floats(&x, 1, 1), *y = NULL;
    plait_status *status = plait_session_run(recurrence, c->carrying, NULL, &input, 1, NULL, &y, 1);
    if (x < 0) expect(status, PLAIT_RUN_FAILED, REFUSAL);
    else CHECK(!status && number_in(y) == (c->carried = 2 * c->carried + x));
    plait_value_release(y);
    plait_value_release(input);
    if (c->carried > 1000) {
        OK(plait_state_reset(c->state));
        c->carried = 0;
    }
}

static void run_in_a_queue(caller *c) {
    int count = 1 + below(c, 10);
    plait_value *input = wrap_images(0, count), *output;
    bool popped;
    OK(plait_queue_push(c->queue, NULL, NULL, &input, 1, NULL, NULL, 1));
    OK(plait_queue_pop(c->queue, &output, 1, &popped));
    check_probabilities(output, 0, count);
    plait_value_release(output);
    plait_value_release(input);
}

static void note_cancellation(void *c, plait_status *status, plait_value *const *outputs, size_t count) {
    CHECK(count == 1 && !outputs[0]);
    expect(status, PLAIT_CANCELLED, "cancelled");
    count_up(&((caller *)c)->called_back);
}

static void cancel_an_endless_run(caller *c) {
    int calls = count_of(&c->called_back);
    plait_run_options *options = new_run_options();
    plait_value *inputs[] = {NULL, wrap_floats(numbers, 1, 1)};
    OK(plait_value_wrap(PLAIT_INT64, NULL, 0, &(int64_t){INT64_MAX}, 8, &inputs[0]));
    OK(plait_session_run_async(loop, options, NULL, inputs, 2, NULL, NULL, 1, note_cancellation, c));
    usleep(100);
    OK(plait_run_options_set_cancelled(options, true));
    await_count(&c->called_back, calls + 1);
    plait_value_release(inputs[0]);
    plait_value_release(inputs[1]);
    plait_run_options_release(options);
}

static void *call(void *argument) {
    static const struct {
        void (*run)(caller *);
        int share; /* of 1000 */
    } kinds[] = {
        {run_digits, 400},       {run_product, 150},   {run_and_cancel_another, 150},
        {run_with_a_state, 100}, {run_in_a_queue, 40}, {run_a_lookup_that_may_miss, 100},
        {run_a_wrong_shape, 50}, {cancel_an_endless_run, 5}, {run_past_the_deadline, 5},
    };
    caller *c = argument;
    for (int i = 0; i < RUNS / ROUNDS / THREADS; i++) {
        int kind = 0;
        for (int draw = below(c, 1000); draw >= kinds[kind].share;) draw -= kinds[kind++].share;
        kinds[kind].run(c);
    }
    return NULL;
}

/* The host's threads come and go too. */
static void round_of_runs(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) threads[i] = start_thread(call, &callers[i]);
    for (int i = 0; i < THREADS; i++) join_thread(threads[i]);
}

TEST(a_million_runs_leave_nothing_behind) {
    write_product("product.onnx", SIDE);
    OK(plait_session_open("product.onnx", NULL, &product));
    digits = open_digits(), loop = open_graph(loop_graph()), recurrence = open_recurrence();
    lookup = open_graph(JOIN(graph_input("x", "n", "1"), graph_input_of_type("i", PLAIT_INT64),
                             graph_node("Gather", "x", "i", "y"),
                             graph_output_of_type("y", PLAIT_FLOAT32)));
    let_all_pass();
    for (caller *c = callers; c < callers + THREADS; c++) {
        c->seed = (unsigned)(c - callers), c->state = new_recurrent_state(recurrence);
        c->fickle = new_run_options(), c->hasty = new_run_options();
        c->carrying = run_options_with(c->state);
        OK(plait_run_options_set(c->hasty, "timeout_ms", "1"));
        OK(plait_queue_create(digits, 1, &c->queue));
    }
    check_flat(round_of_runs, "runs", RUNS / ROUNDS);
    printf("%d were cancelled, %d passed a deadline, %d were refused and %d failed in a node\n",
           outcomes[PLAIT_CANCELLED], outcomes[PLAIT_DEADLINE_EXCEEDED],
           outcomes[PLAIT_INVALID_ARGUMENT], outcomes[PLAIT_RUN_FAILED]);
}

enum { CHAIN = 200, WEIGHTS_SIDE = 512 };

static void round_of_cycles(void) {
    static unsigned seed;
    for (int i = 0; i < CYCLES / ROUNDS; i++) {
        const char *paths[] = {"chain.onnx", "product.onnx", "product.plait", DIGITS_MODEL};
        plait_options *options = options_with("threads", NAMES("1", "2", "4")[i % 3]);
        plait_session *session;
        FAILS(plait_session_open("weights", options, &session), PLAIT_INVALID_MODEL, "weights");
        OK(plait_session_open(paths[i % 4], options, &session));
        if (i % 4 == 0) check_sum(session, &seed, 1 + i, 1, CHAIN);
        else if (i % 4 < 3) check_sum(session, &seed, 1 + i % 30, WEIGHTS_SIDE, 0);
        else classify(session, 0, 10);
        plait_session_release(session);
        plait_options_release(options);
    }
}

TEST(a_thousand_sessions_leave_nothing_behind) {
    write_chain("chain.onnx", CHAIN);
    write_product("product.onnx", WEIGHTS_SIDE);
    OK(plait_convert("product.onnx", "product.plait", NULL, true));
    check_flat(round_of_cycles, "sessions", CYCLES / ROUNDS);
}

/* Of what a session took, a tenth at most may stay. */
static void check_returned(const char *path, int columns, float added, const char *what, int many) {
    unsigned seed = 0;
    plait_session *session;
    classify(open_digits(), 0, 10);
    long before = weigh("before", 0).kibibytes;
    OK(plait_session_open(path, NULL, &session));
    check_sum(session, &seed, 1, columns, added);
    long open = weigh(what, many).kibibytes;
    plait_session_release(session);
    CHECK(weigh("after the release", 0).kibibytes - before <= (open - before) / 10);
}

TEST(a_release_returns_the_weights_to_the_system) {
    write_product("product.onnx", WIDE);
    check_returned("product.onnx", WIDE, 0, "weights, open", WIDE * WIDE);
}

TEST(a_release_returns_the_plan_to_the_system) {
    enum { NODES = 100000 };
    write_chain("chain.onnx", NODES);
    check_returned("chain.onnx", 1, NODES, "nodes, open", NODES);
}
