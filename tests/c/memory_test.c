/* A session's working memory: its limit, its figures and trimming. */
#include "digits.h"
#include "onnx.h"

#define LARGE 1024
#define LARGE_BYTES (LARGE * LARGE * sizeof(float))

/* Opens y = column * row * column, whose inner product is square and outputs are not. */
static plait_session *open_products(const plait_options *options) {
    return open_graph_with(options,
                           JOIN(graph_input("column", "n", "1"), graph_input("row", "1", "n"),
                                graph_node("MatMul", "column", "row", "square"),
                                graph_node("MatMul", "square", "column", "y"),
                                graph_output("y", "n", "1")));
}

static plait_status *run_products(plait_session *session, int n) {
    static float ones[LARGE];
    for (int i = 0; i < n; i++) ones[i] = 1;
    plait_value *inputs[] = {wrap_floats(ones, n, 1), wrap_floats(ones, 1, n)}, *y = NULL;
    plait_status *status = plait_session_run(session, NULL, NULL, inputs, 2, NULL, &y, 1);
    for (int i = 0; !status && i < n; i++) CHECK(((float *)describe(y).data)[i] == (float)n);
    return status;
}

static plait_usage usage_of(const plait_session *session) {
    plait_usage usage = {.struct_size = sizeof usage};
    OK(plait_session_usage(session, &usage));
    return usage;
}

TEST(trimming_frees_the_working_memory_and_keeps_the_peak) {
    plait_session *session = open_products(NULL);
    for (int round = 0; round < 2; round++) {
        OK(run_products(session, LARGE));
        plait_usage used = usage_of(session);
        CHECK(used.working >= LARGE_BYTES && used.peak >= used.working);
        OK(plait_session_trim(session));
        CHECK(usage_of(session).working == 0 && usage_of(session).peak == used.peak);
    }
}

TEST(weights_are_counted_and_not_trimmed) {
    plait_session *session = open_digits();
    size_t weights = usage_of(session).weights;
    OK(plait_session_trim(session));
    CHECK(weights > 0 && usage_of(session).weights == weights);
    classify(session, 0, 10);
}

TEST(a_run_beyond_the_limit_fails_and_one_within_it_goes_on) {
    plait_session *session = open_products(options_with("memory_limit", "2000000"));
    FAILS(run_products(session, LARGE), PLAIT_OUT_OF_MEMORY, "limit", "2000000");
    OK(run_products(session, 64));
    CHECK(usage_of(session).peak > 0 && usage_of(session).peak <= 2000000);
}

static int finished;

static void *trim_until_finished(void *session) {
    while (!count_of(&finished)) OK(plait_session_trim(session));
    return NULL;
}

TEST(trimming_leaves_runs_in_progress_alone) {
    plait_session *session = open_products(NULL);
    pthread_t thread = start_thread(trim_until_finished, session);
    for (int i = 0; i < 200; i++) OK(run_products(session, 100 + i));
    count_up(&finished);
    join_thread(thread);
}

TEST(usage_checks_its_struct) {
    plait_session *session = open_digits();
    INVALID(plait_session_usage(session, NULL), "usage is NULL");
    INVALID(plait_session_usage(session, &(plait_usage){0}), "usage->struct_size is 0");
}
