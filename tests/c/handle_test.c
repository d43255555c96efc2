#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "digits.h"
#include "gate.h"

static void never_called(void *user_data, plait_status *status, plait_value *const *outputs,
                         size_t count) {
    (void)user_data, (void)status, (void)outputs, (void)count;
    CHECK(false);
}

static void never_looped(void *user_data, size_t index) {
    (void)user_data, (void)index;
    CHECK(false);
}

static void check_refused_as_context(void *handle, const char *why) {
    size_t count;
    void *data;
    plait_tensor tensor = {.struct_size = sizeof tensor};
    INVALID(plait_context_input_count(handle, &count), "context", why);
    INVALID(plait_context_output_count(handle, &count), "context", why);
    INVALID(plait_context_input(handle, 0, &tensor), "context", why);
    INVALID(plait_context_attribute(handle, "alpha", &tensor), "context", why);
    INVALID(plait_context_output(handle, 0, PLAIT_BOOL, NULL, 0, &data), "context", why);
    INVALID(plait_context_scratch(handle, 1, &data), "context", why);
    INVALID(plait_context_parallel(handle, 1, never_looped, NULL), "context", why);
    INVALID(plait_context_check_stop(handle), "context", why);
}

static void check_refused_as_queue(void *handle, const char *why) {
    bool popped = true;
    plait_value *input = wrap_images(0, 1), *output;
    INVALID(plait_queue_push(handle, NULL, NULL, &input, 1, NULL, NULL, 1), "queue", why);
    INVALID(plait_queue_end(handle), "queue", why);
    INVALID(plait_queue_pop(handle, &output, 1, &popped), "queue", why);
    CHECK(!popped);
    plait_queue_release(handle);
}

static void check_refused_as_run_options(void *handle, const char *why) {
    INVALID(plait_run_options_set(handle, "timeout_ms", "1"), "run_options", why);
    INVALID(plait_run_options_set_cancelled(handle, true), "run_options", why);
    INVALID(plait_run_options_set_state(handle, NULL), "run_options", why);
    INVALID(plait_run_options_set_stream(handle, NULL), "run_options", why);
    plait_run_options_release(handle);
    if (!handle) return;

    plait_session *session = open_digits();
    plait_value *input = wrap_images(0, 1), *output = NULL;
    plait_queue *queue;
    OK(plait_queue_create(session, 1, &queue));
    INVALID(plait_session_run(session, handle, NULL, &input, 1, NULL, &output, 1), "run_options",
            why);
    INVALID(plait_session_run_async(session, handle, NULL, &input, 1, NULL, NULL, 1, never_called,
                                    NULL),
            "run_options", why);
    INVALID(plait_queue_push(queue, handle, NULL, &input, 1, NULL, NULL, 1), "run_options", why);
    plait_session_release(session);
}

static void check_refused_as_state(void *handle, const char *why) {
    INVALID(plait_state_reset(handle), "state", why);
    if (handle) INVALID(plait_run_options_set_state(new_run_options(), handle), "state", why);
    plait_state_release(handle);
}

static void check_refused_as_options(void *handle, const char *why) {
    INVALID(plait_options_set(handle, "threads", "1"), "options", why);
    INVALID(plait_options_add_operator(handle, &gate), "options", why);
    plait_options_release(handle);
    if (!handle) return;

    plait_session *session;
    INVALID(plait_session_open(DIGITS_MODEL, handle, &session), "options", why);
    INVALID(plait_session_open_bytes("", 1, handle, &session), "options", why);
    INVALID(plait_convert(DIGITS_MODEL, "digits", handle, false), "options", why);
    INVALID(plait_split(DIGITS_MODEL, "parts", 1, NULL, NULL, NULL, 0, handle, false), "options",
            why);
}

static void check_refused_as_session(void *handle, const char *why) {
    size_t count;
    plait_port port = {.struct_size = sizeof port};
    plait_usage usage = {.struct_size = sizeof usage};
    plait_metadata metadata = {.struct_size = sizeof metadata};
    plait_value *input = wrap_images(0, 1), *output = NULL;
    plait_session *entry;
    plait_state *state;
    plait_queue *queue;
    const char *text, *const *names;
    INVALID(plait_session_input_count(handle, &count), "session", why);
    INVALID(plait_session_output_count(handle, &count), "session", why);
    INVALID(plait_session_input(handle, 0, &port), "session", why);
    INVALID(plait_session_output(handle, 0, &port), "session", why);
    INVALID(plait_session_metadata(handle, &metadata), "session", why);
    INVALID(plait_session_device(handle, &text, NULL), "session", why);
    INVALID(plait_session_entry_names(handle, &names, &count), "session", why);
    INVALID(plait_session_entry(handle, "main", &entry), "session", why);
    INVALID(plait_session_run(handle, NULL, NULL, &input, 1, NULL, &output, 1), "session", why);
    INVALID(plait_session_run_async(handle, NULL, NULL, &input, 1, NULL, NULL, 1, never_called,
                                    NULL),
            "session", why);
    INVALID(plait_session_usage(handle, &usage), "session", why);
    INVALID(plait_session_trim(handle), "session", why);
    INVALID(plait_session_end_trace(handle, &text), "session", why);
    INVALID(plait_state_create(handle, NULL, NULL, 0, &state), "session", why);
    INVALID(plait_queue_create(handle, 1, &queue), "session", why);
    plait_session_release(handle);
}

static void check_refused_as_value(void *handle, const char *why) {
    plait_tensor tensor = {.struct_size = sizeof tensor};
    plait_value *input = wrap_images(0, 1), *output = NULL, *as_value = handle;
    plait_session *session = open_digits();
    plait_queue *queue;
    OK(plait_queue_create(session, 1, &queue));
    INVALID(plait_value_tensor(handle, &tensor), "value", why);
    INVALID(plait_value_copy(handle, "cpu", &output), "value", why);
    INVALID(plait_value_compose("seq(tensor(float))", &as_value, 1, &output), "value", why);
    INVALID(plait_session_run(session, NULL, NULL, &as_value, 1, NULL, &output, 1), "\"pixels\"",
            why);
    INVALID(plait_queue_push(queue, NULL, NULL, &as_value, 1, NULL, NULL, 1), "\"pixels\"", why);
    if (handle) {
        INVALID(plait_session_run(session, NULL, NULL, &input, 1, NULL, &as_value, 1),
                "\"probabilities\"", why);
    }
    plait_value_release(handle);
    classify(session, 0, 1);
}

/* Together these call every function that takes a handle. */
static void (*const refusals[])(void *, const char *) = {
    check_refused_as_options, check_refused_as_session,     check_refused_as_value,
    check_refused_as_state,   check_refused_as_run_options, check_refused_as_queue,
    check_refused_as_context,
};

static void check_refused(void *handle, const char *why) {
    for (size_t i = 0; i < COUNT(refusals); i++) refusals[i](handle, why);
}

TEST(null_is_refused) { check_refused(NULL, "NULL"); }

TEST(an_address_is_refused) {
    int variable;
    check_refused(&variable, "not a handle");
    check_refused((void *)1, "not a handle");
    check_refused((void *)UINTPTR_MAX, "not a handle");
}

TEST(a_released_handle_is_refused_even_when_others_have_taken_its_place) {
    plait_options *options;
    OK(plait_options_create(&options));
    plait_session *session = open_recurrence();
    plait_value *value = wrap_images(0, 1);
    plait_run_options *run_options = new_run_options();
    plait_state *state = new_recurrent_state(session);
    plait_queue *queue;
    OK(plait_queue_create(session, 1, &queue));
    plait_run_options_release(run_options);
    plait_state_release(state);
    plait_queue_release(queue);
    plait_options_release(options);
    plait_session_release(session);
    plait_value_release(value);

    plait_value *successors[] = {wrap_images(0, 1), wrap_images(0, 2), wrap_images(0, 3)};
    check_refused(options, "released");
    check_refused(session, "released");
    check_refused(value, "released");
    check_refused(run_options, "released");
    check_refused(state, "released");
    check_refused(queue, "released");
    for (int i = 0; i < 3; i++) CHECK(describe(successors[i]).shape[0] == i + 1);
}

TEST(a_handle_of_another_kind_is_refused_and_not_released) {
    plait_session *session = open_recurrence();
    plait_queue *queue;
    OK(plait_queue_create(session, 1, &queue));
    const struct {
        void *handle;
        const char *why;
    } kinds[] = {
        /* in the order of the refusals */
        {options_with("threads", "1"), "is a plait_options, expected a plait_"},
        {session, "is a plait_session, expected a plait_"},
        {wrap_images(0, 1), "is a plait_value, expected a plait_"},
        {new_recurrent_state(session), "is a plait_state, expected a plait_"},
        {new_run_options(), "is a plait_run_options, expected a plait_"},
        {queue, "is a plait_queue, expected a plait_"},
    };
    for (size_t kind = 0; kind < COUNT(kinds); kind++) {
        for (size_t taken_for = 0; taken_for < COUNT(refusals); taken_for++) {
            if (taken_for != kind) refusals[taken_for](kinds[kind].handle, kinds[kind].why);
        }
    }
}

static void *release_all(void *handles) {
    plait_session_release(((void **)handles)[0]);
    for (int i = 1; i < 3; i++) plait_value_release(((void **)handles)[i]);
    return NULL;
}

TEST(threads_may_race_to_release_a_handle) {
    static float large[1000][64];
    for (int round = 0; round < 30; round++) {
        plait_value *copy;
        OK(plait_value_copy(wrap_floats(*large, 1000, 64), "cpu", &copy));
        void *handles[] = {open_digits(), wrap_images(0, 1), copy};
        pthread_t other = start_thread(release_all, handles);
        release_all(handles);
        join_thread(other);
        INVALID(plait_session_trim(handles[0]), "released");
    }
}

static plait_context *kept_context;

static plait_status *keep_context(void *user_data, plait_context *context) {
    kept_context = context;
    return gate.compute(user_data, context);
}

TEST(a_context_is_refused_after_its_call) {
    plait_operator keeper = gate;
    keeper.compute = keep_context;
    plait_session *session = open_graph_with(options_for(&keeper), gated_graph());
    plait_value *input = wrap_number(0), *output = NULL;
    let_all_pass();
    OK(plait_session_run(session, NULL, NULL, &input, 1, NULL, &output, 1));
    CHECK(kept_context);
    check_refused(kept_context, "released");
}

TEST(handles_may_be_released_in_any_order) {
    let_all_pass();
    for (int order = 0; order < 4 * 3 * 2; order++) {
        plait_session *session = open_recurrence();
        plait_state *state = new_recurrent_state(session);
        plait_run_options *run_options = run_options_with(state);
        plait_queue *queue;
        OK(plait_queue_create(session, 8, &queue));
        plait_value *x = wrap_number(1);
        for (int i = 0; i < 8; i++) {
            OK(plait_queue_push(queue, run_options, NULL, &x, 1, NULL, NULL, 1));
        }
        /* Each release ignores a handle of another kind. */
        void *handles[] = {session, state, run_options, queue};
        for (int left = 4, rest = order; left > 0; rest /= left--) {
            void *handle = handles[rest % left];
            handles[rest % left] = handles[left - 1];
            plait_session_release(handle);
            plait_state_release(handle);
            plait_run_options_release(handle);
            plait_queue_release(handle);
        }
        INVALID(plait_session_trim(session), "released");
        INVALID(plait_state_reset(state), "released");
        INVALID(plait_run_options_set_cancelled(run_options, true), "released");
        INVALID(plait_queue_end(queue), "released");
        plait_value_release(x);
    }
}

/* Threads that run a session on an input again and again, until either is released. */
typedef struct {
    plait_session *session;
    plait_value *input;
    int runs;
    pthread_t threads[3];
} runners;

static void *run_until_released(void *argument) {
    runners *r = argument;
    for (;;) {
        plait_value *output = NULL;
        plait_status *status =
            plait_session_run(r->session, NULL, NULL, &r->input, 1, NULL, &output, 1);
        if (status) {
            INVALID(status, "released");
            return NULL;
        }
        check_probabilities(output, 0, 10);
        plait_value_release(output);
        __atomic_add_fetch(&r->runs, 1, __ATOMIC_RELAXED);
    }
}

static void start_runners(runners *r) {
    for (size_t i = 0; i < COUNT(r->threads); i++) {
        r->threads[i] = start_thread(run_until_released, r);
    }
    while (__atomic_load_n(&r->runs, __ATOMIC_RELAXED) < 20) sched_yield();
}

static void join_runners(runners *r) {
    for (size_t i = 0; i < COUNT(r->threads); i++) join_thread(r->threads[i]);
}

TEST(a_session_may_be_released_while_it_runs) {
    for (int round = 0; round < 30; round++) {
        runners r = {.session = open_digits(), .input = wrap_images(0, 10)};
        start_runners(&r);
        plait_session_release(r.session);
        join_runners(&r);
    }
}

TEST(no_run_reads_an_input_once_its_release_has_returned) {
    plait_session *session = open_digits();
    plait_tensor images = describe(wrap_images(0, 10));
    for (int round = 0; round < 30; round++) {
        float *memory =
            mmap(NULL, images.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(memory != MAP_FAILED);
        memcpy(memory, images.data, images.bytes);
        runners r = {.session = session, .input = wrap_floats(memory, 10, 64)};
        start_runners(&r);
        plait_value_release(r.input);
        CHECK(mprotect(memory, images.bytes, PROT_NONE) == 0);
        join_runners(&r);
    }
}

static plait_value *target;
static int released;

static void *run_into_target(void *session) {
    OK(plait_session_run(session, NULL, NULL, VALUES(wrap_number(7)), 1, NULL, VALUES(target), 1));
    return NULL;
}

static void *release_target(void *unused) {
    plait_value_release(target);
    count_up(&released);
    return unused;
}

TEST(releasing_an_output_waits_until_its_run_has_written_it) {
    float result = 0;
    target = wrap_floats(&result, 1, 1);
    pthread_t runner = start_thread(run_into_target, open_gated());
    await_count(&arrivals, 1);
    pthread_t releaser = start_thread(release_target, NULL);
    linger();
    CHECK(!count_of(&released));
    let_pass(7);
    join_thread(releaser);
    CHECK(result == 7);
    join_thread(runner);
}

/* Its size is known before the run, or only once a loop or a custom operator has ended. */
TEST(a_short_output_is_refused_and_not_written_past) {
    float x[] = {1, 1, 1, 1}, memory[4] = {0};
    plait_value *input = wrap_floats(x, 4, 1), *output = wrap_floats(memory, 3, 1), *trips;
    OK(plait_value_wrap(PLAIT_INT64, NULL, 0, &(int64_t){2}, 8, &trips));
    INVALID(plait_value_wrap(PLAIT_FLOAT32, (int64_t[]){4, 1}, 2, memory, 12, &output), "12");
    let_all_pass();
    for (int i = 0; i < 2; i++) {
        INVALID(plait_session_run(open_recurrence(), NULL, NULL, VALUES(input, input), 2,
                                  &NAMES("next", "y")[i], &output, 1),
                "[3, 1], expected float32 [4, 1]");
    }
    INVALID(plait_session_run(open_graph(loop_graph()), NULL, NULL, VALUES(trips, wrap_number(1)), 2,
                              NULL, VALUES(wrap_floats(memory + 3, 0, 1)), 1),
            "[0, 1], expected float32 [1, 1]");
    CHECK(memory[3] == 0);
}
