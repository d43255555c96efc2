#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "digits.h"

/* Checks that every function refuses something as its handle. */
static void check_refused(void *handle, const char *why) {
    size_t count;
    plait_port port = {.struct_size = sizeof port};
    plait_tensor tensor = {.struct_size = sizeof tensor};
    plait_value *input = wrap_images(0, 1), *output = NULL, *as_value = handle;
    INVALID(plait_value_tensor(handle, &tensor), "value", why);
    INVALID(plait_options_set(handle, "threads", "1"), "options", why);
    INVALID(plait_session_input_count(handle, &count), "session", why);
    INVALID(plait_session_output_count(handle, &count), "session", why);
    INVALID(plait_session_input(handle, 0, &port), "session", why);
    INVALID(plait_session_output(handle, 0, &port), "session", why);
    INVALID(plait_session_run(handle, NULL, NULL, &input, 1, NULL, &output, 1), "session", why);

    plait_session *session = open_digits();
    INVALID(plait_session_run(session, NULL, NULL, &as_value, 1, NULL, &output, 1), "\"pixels\"",
            why);
    if (handle) {
        INVALID(plait_session_run(session, NULL, NULL, &input, 1, NULL, &as_value, 1),
                "\"probabilities\"", why);
        INVALID(plait_session_open(DIGITS_MODEL, handle, &session), "options", why);
    }
    plait_value_release(handle);
    plait_options_release(handle);
    plait_session_release(handle);
    classify(session, 0, 1);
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
    plait_session *session = open_digits();
    plait_value *value = wrap_images(0, 1);
    plait_options_release(options);
    plait_session_release(session);
    plait_value_release(value);

    plait_value *successors[] = {wrap_images(0, 1), wrap_images(0, 2), wrap_images(0, 3)};
    check_refused(options, "released");
    check_refused(session, "released");
    check_refused(value, "released");
    for (int i = 0; i < 3; i++) CHECK(describe(successors[i]).shape[0] == i + 1);
}

TEST(a_handle_of_another_kind_is_refused_and_not_released) {
    plait_session *session = open_digits();
    plait_value *value = wrap_images(0, 1);
    plait_tensor tensor = {.struct_size = sizeof tensor};
    size_t count;
    INVALID(plait_value_tensor((void *)session, &tensor), "plait_session, expected a plait_value");
    INVALID(plait_session_input_count((void *)value, &count),
            "plait_value, expected a plait_session");
    INVALID(plait_options_set((void *)value, "threads", "1"),
            "plait_value, expected a plait_options");
    plait_value_release((void *)session);
    plait_options_release((void *)session);
    plait_session_release((void *)value);
    CHECK(describe(value).shape[1] == 64);
    classify(session, 0, 1);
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
        CHECK(pthread_create(&r->threads[i], NULL, run_until_released, r) == 0);
    }
    while (__atomic_load_n(&r->runs, __ATOMIC_RELAXED) < 20) sched_yield();
}

static void join_runners(runners *r) {
    for (size_t i = 0; i < COUNT(r->threads); i++) CHECK(pthread_join(r->threads[i], NULL) == 0);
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
