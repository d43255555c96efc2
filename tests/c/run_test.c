#include <string.h>
#include <sys/mman.h>

#include "digits.h"
#include "gate.h"

static const float a_data[] = {1, 2}, b_data[] = {10, 20}, zeros[6];

static bool holds(const plait_value *value, float first, float second) {
    plait_tensor tensor = describe(value);
    return tensor.bytes == 2 * sizeof(float) &&
           !memcmp(tensor.data, (float[]){first, second}, tensor.bytes);
}

static void check_arithmetic(plait_session *session) {
    plait_value *inputs[] = {wrap_floats(a_data, 1, 2), wrap_floats(b_data, 1, 2)},
                *outputs[2] = {0};
    OK(plait_session_run(session, NULL, NULL, inputs, 2, NULL, outputs, 2));
    CHECK(holds(outputs[0], 11, 22) && holds(outputs[1], 10, 40));
}

TEST(the_batch_may_change_from_run_to_run) {
    plait_session *session = open_digits();
    const int counts[] = {1, 10, 3, 0, 1, 7};
    for (size_t i = 0; i < COUNT(counts); i++) classify(session, 0, counts[i]);
}

TEST(names_order_the_inputs_and_pick_the_outputs) {
    plait_session *session =
        open_graph(JOIN(graph_input("a", "1", "2"), graph_input("b", "1", "2"),
                        graph_node("Add", "a", "b", "sum"), graph_node("Sub", "a", "b", "less"),
                        graph_output("sum", "1", "2"), graph_output("less", "1", "2")));
    plait_value *inputs[] = {wrap_floats(b_data, 1, 2), wrap_floats(a_data, 1, 2)},
                *outputs[3] = {0};
    OK(plait_session_run(session, NULL, NAMES("b", "a"), inputs, 2, NAMES("less", "sum"), outputs,
                         2));
    CHECK(holds(outputs[0], -9, -18) && holds(outputs[1], 11, 22));
    OK(plait_session_run(session, NULL, NULL, inputs, 2, NAMES("less"), &outputs[2], 1));
    CHECK(holds(outputs[2], 9, 18));
}

TEST(outputs_outlive_later_runs_and_the_session) {
    plait_session *session = open_digits();
    plait_value *input = wrap_images(0, 5), *output = NULL;
    OK(plait_session_run(session, NULL, NULL, &input, 1, NULL, &output, 1));
    classify(session, 5, 5);
    plait_session_release(session);
    plait_value_release(input);
    check_probabilities(output, 0, 5);
    CHECK((uintptr_t)describe(output).data % sizeof(double) == 0);
}

TEST(an_output_that_is_an_input_is_a_copy) {
    plait_session *session =
        open_graph(JOIN(graph_input("x", "1", "2"), graph_output("x", "1", "2")));
    plait_value *input = wrap_floats(a_data, 1, 2), *output = NULL;
    OK(plait_session_run(session, NULL, NULL, &input, 1, NULL, &output, 1));
    CHECK(holds(output, 1, 2) && describe(output).data != a_data);
}

TEST(an_output_is_written_into_the_callers_memory_and_no_further) {
    float memory[] = {-1, 0, 0, -1};
    plait_value *inputs[] = {wrap_floats(a_data, 1, 2), wrap_floats(b_data, 1, 2)};
    plait_value *product = wrap_floats(memory + 1, 1, 2), *outputs[] = {NULL, product};
    OK(plait_session_run(open_arithmetic(), NULL, NULL, inputs, 2, NULL, outputs, 2));
    CHECK(holds(outputs[0], 11, 22) && outputs[1] == product);
    CHECK(memcmp(memory, (float[]){-1, 10, 40, -1}, sizeof memory) == 0);
}

TEST(the_output_of_a_run_can_be_an_input_or_an_output_of_the_next) {
    plait_session *session = open_arithmetic();
    plait_value *a = wrap_floats(a_data, 1, 2), *outputs[2] = {0};
    OK(plait_session_run(session, NULL, NULL, VALUES(a, a), 2, NULL, outputs, 2));
    OK(plait_session_run(session, NULL, NULL, VALUES(a, outputs[0]), 2, NAMES("sum"), &outputs[1],
                         1));
    CHECK(holds(outputs[1], 3, 6));
}

TEST(bad_inputs_are_named_and_leave_the_session_usable) {
    plait_session *session = open_arithmetic();
    plait_value *good = wrap_floats(a_data, 1, 2), *integers, *vector;
    OK(plait_value_wrap(PLAIT_INT32, (int64_t[]){1, 2}, 2, zeros, 8, &integers));
    OK(plait_value_wrap(PLAIT_FLOAT32, (int64_t[]){2}, 1, zeros, 8, &vector));
    const struct {
        const char *const *names;
        plait_value *const *values;
        size_t count;
        const char *texts[3];
    } cases[] = {
        {NAMES("a"), VALUES(good), 1, {"\"b\""}},
        {NULL, VALUES(good), 1, {"\"b\""}},
        {NULL, NULL, 0, {"\"a\""}},
        {NULL, VALUES(good, good, good), 3, {"3 inputs", "[\"a\", \"b\"]"}},
        {NAMES("a", "c"), VALUES(good, good), 2, {"\"c\"", "\"b\""}},
        {NAMES("a", "b", "a"), VALUES(good, good, good), 3, {"\"a\"", "twice"}},
        {NULL, VALUES(good, integers), 2, {"\"b\"", "int32", "float32"}},
        {NULL, VALUES(good, vector), 2, {"\"b\"", "[2]", "[n, 2]"}},
        {NULL, VALUES(wrap_floats(zeros, 1, 3), good), 2, {"\"a\"", "[1, 3]", "[n, 2]"}},
        {NULL,
         VALUES(wrap_floats(zeros, 2, 2), wrap_floats(zeros, 3, 2)),
         2,
         {"\"b\"", "[3, 2]", "n = 2"}},
        {NULL, VALUES(good, NULL), 2, {"input \"b\"", "NULL"}},
        {NULL, VALUES(good, good, NULL), 3, {"inputs[2]", "NULL"}},
        {NAMES("a", NULL), VALUES(good, good), 2, {"input_names[1] is NULL"}},
        {NULL, NULL, 2, {"inputs is NULL"}},
        {NULL, VALUES(good, good), SIZE_MAX, {"inputs has a length of"}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        plait_value *outputs[2] = {0};
        INVALID(plait_session_run(session, NULL, cases[i].names, cases[i].values, cases[i].count,
                                  NULL, outputs, 2),
                cases[i].texts[0], cases[i].texts[1], cases[i].texts[2]);
        CHECK(!outputs[0] && !outputs[1]);
        check_arithmetic(session);
    }
}

TEST(bad_outputs_are_named_and_left_as_they_were) {
    plait_session *session = open_arithmetic();
    float memory[7] = {0};
    plait_value *inputs[] = {wrap_floats(a_data, 1, 2), wrap_floats(memory, 1, 2)};
    plait_value *good = wrap_floats(memory + 2, 1, 2), *integers;
    OK(plait_value_wrap(PLAIT_INT32, (int64_t[]){1, 2}, 2, memory + 2, 8, &integers));
    const struct {
        const char *const *names;
        plait_value *values[3];
        size_t count;
        const char *texts[2];
    } cases[] = {
        {NULL, {0}, 1, {"output_count is 1, expected 2"}},
        {NULL, {0}, 3, {"output_count is 3, expected 2"}},
        {NAMES("sum", "ratio"), {0}, 2, {"\"ratio\"", "\"product\""}},
        {NAMES("sum", NULL), {0}, 2, {"output_names[1] is NULL"}},
        {NULL,
         {NULL, integers},
         2,
         {"output \"product\"", "int32 [1, 2], expected float32 [1, 2]"}},
        {NAMES("product"),
         {wrap_floats(memory + 2, 2, 1)},
         1,
         {"output \"product\"", "float32 [2, 1], expected float32 [1, 2]"}},
        {NULL, {inputs[1]}, 2, {"output \"sum\"", "shares memory with input \"b\""}},
        {NULL, {wrap_floats(memory + 1, 1, 2)}, 2, {"shares memory with input \"b\""}},
        {NULL, {good, good}, 2, {"output \"product\"", "shares memory with output \"sum\""}},
        {NULL, {good, wrap_floats(memory + 3, 1, 2)}, 2, {"shares memory with output \"sum\""}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        plait_value *outputs[3];
        memcpy(outputs, cases[i].values, sizeof outputs);
        INVALID(plait_session_run(session, NULL, NULL, inputs, 2, cases[i].names, outputs,
                                  cases[i].count),
                cases[i].texts[0], cases[i].texts[1]);
        CHECK(memcmp(outputs, cases[i].values, sizeof outputs) == 0);
        check_arithmetic(session);
    }
    INVALID(plait_session_run(session, NULL, NULL, inputs, 2, NULL, NULL, 2), "outputs is NULL");
    /* Neighbours do not overlap. */
    OK(plait_session_run(session, NULL, NULL, inputs, 2, NULL,
                         VALUES(good, wrap_floats(memory + 4, 1, 2)), 2));
}

TEST(any_value_can_be_fetched_and_only_what_it_needs_runs) {
    plait_session *session = open_recurrence();
    plait_value *inputs[] = {wrap_number(3), wrap_number(10)}, *outputs[3] = {0};
    OK(plait_session_run(session, NULL, NULL, inputs, 2, NAMES("twice", "next", "x"), outputs, 3));
    CHECK(number_in(outputs[0]) == 20 && number_in(outputs[1]) == 23 && number_in(outputs[2]) == 3);
    CHECK(count_of(&arrivals) == 0);
}

static void *run_for_no_outputs(void *session) {
    void *first_page = (void *)8; /* where Rust puts an empty array */
    OK(plait_session_run(session, NULL, NULL, VALUES(wrap_images(0, 1)), 1, first_page, first_page,
                         0));
    return NULL;
}

/* On a new thread, Go's stack must grow, and that is when it looks at pointers. */
TEST(an_empty_array_may_have_any_address) {
    join_thread(start_thread(run_for_no_outputs, open_digits()));
}

static plait_session *open_product(void) {
    return open_graph(JOIN(graph_input("a", "", ""), graph_input("b", "", ""),
                           graph_node("MatMul", "a", "b", "product"),
                           graph_output("product", "", "")));
}

TEST(a_node_that_cannot_compute_is_named) {
    plait_value *inputs[] = {wrap_floats(zeros, 1, 2), wrap_floats(zeros, 3, 2)}, *output = NULL;
    FAILS(plait_session_run(open_product(), NULL, NULL, inputs, 2, NULL, &output, 1),
          PLAIT_RUN_FAILED, "\"product\"", "MatMul", "[1, 2]", "[3, 2]");
}

TEST(an_output_larger_than_the_machine_is_an_error) {
    plait_value *inputs[] = {wrap_floats(NULL, 1 << 22, 0), wrap_floats(NULL, 0, 1 << 22)},
                *output = NULL;
    FAILS(plait_session_run(open_product(), NULL, NULL, inputs, 2, NULL, &output, 1),
          PLAIT_OUT_OF_MEMORY, "out of memory");
}

TEST(a_buffer_that_is_not_there_is_an_error) {
    plait_session *session = open_digits();
    float *unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    plait_value *input = wrap_floats(unreadable, 1, 64), *output = NULL;
    FAILS(plait_session_run(session, NULL, NULL, &input, 1, NULL, &output, 1), PLAIT_INTERNAL,
          "out of reach");
    classify(session, 0, 10);
}

TEST(outputs_are_freed_when_released_and_when_their_run_fails) {
    static float large[1 << 20][2], wrong[2];
    plait_session *session = open_arithmetic();
    plait_value *input = wrap_floats(*large, COUNT(large), 2), *misfit = wrap_floats(wrong, 1, 2);
    size_t before = allocated();
    for (int i = 0; i < 2; i++) {
        plait_value *outputs[2] = {0};
        OK(plait_session_run(session, NULL, NULL, VALUES(input, input), 2, NULL, outputs, 2));
        CHECK(allocated() > before + sizeof large);
        plait_value_release(outputs[0]);
        plait_value_release(outputs[1]);
        /* In one of the two rounds, the misfit is found after the other output is allocated. */
        outputs[i] = misfit, outputs[1 - i] = NULL;
        INVALID(plait_session_run(session, NULL, NULL, VALUES(input, input), 2, NULL, outputs, 2),
                "[1, 2]");
        CHECK(allocated() < before + sizeof large / 2);
    }
}

static void *classify_many(void *session) {
    for (int i = 0; i < 500; i++) classify(session, i % 4, 1 + i % 7);
    return NULL;
}

TEST(one_session_serves_many_threads) {
    plait_session *session = open_digits();
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT(threads); i++) threads[i] = start_thread(classify_many, session);
    for (size_t i = 0; i < COUNT(threads); i++) join_thread(threads[i]);
}
