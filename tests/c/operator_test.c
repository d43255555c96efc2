#include <string.h>

#include "digits.h"
#include "gate.h"

typedef plait_status *compute_function(void *user_data, plait_context *context);

static plait_operator named_op(compute_function *compute) {
    return (plait_operator){
        .struct_size = sizeof(plait_operator), .domain = DOMAIN, .name = "Op", .compute = compute};
}

static plait_tensor input_at(plait_context *context, size_t index) {
    plait_tensor tensor = {.struct_size = sizeof tensor};
    OK(plait_context_input(context, index, &tensor));
    return tensor;
}

static plait_status *give_number(plait_context *context, size_t index, float number) {
    void *data;
    plait_status *status =
        plait_context_output(context, index, PLAIT_FLOAT32, (int64_t[]){1, 1}, 2, &data);
    if (!status) *(float *)data = number;
    return status;
}

/* Opens y = Op(x). */
static plait_session *open_node(const plait_operator *op, fields attributes) {
    return open_graph_with(options_for(op), JOIN(graph_input("x", "", ""),
                                                 graph_call(DOMAIN ".Op", "x", "y", attributes),
                                                 graph_output_of_type("y", PLAIT_FLOAT32)));
}

/* Runs it, and checks that it gives 42 unless it fails. */
static plait_status *run_node(plait_session *session, const plait_run_options *options,
                              plait_value *x) {
    plait_value *y = NULL;
    plait_status *status = plait_session_run(session, options, NULL, &x, 1, NULL, &y, 1);
    CHECK(status ? !y : number_in(y) == 42);
    return status;
}

static plait_status *run_once(compute_function *compute) {
    plait_operator op = named_op(compute);
    return run_node(open_node(&op, NO_ATTRIBUTES), NULL, wrap_number(1));
}

/* Op(length, [scale], terms...) repeats the scaled sum of the terms. It gives float32 if the length
 * is odd, and otherwise int64. */
static plait_status *repeat_sum(void *calls, plait_context *context) {
    count_up(calls);
    size_t inputs;
    OK(plait_context_input_count(context, &inputs));
    CHECK(input_at(context, inputs).type == 0 && input_at(context, SIZE_MAX).type == 0);
    int64_t length = (int64_t)*(const float *)input_at(context, 0).data;
    if (length < 0) return plait_status_create(PLAIT_RUN_FAILED, "the length is negative");

    float sum = 0;
    for (size_t i = 2; i < inputs; i++) sum += *(const float *)input_at(context, i).data;
    plait_tensor scale = input_at(context, 1);
    if (scale.type) sum *= *(const float *)scale.data;

    void *data;
    OK(plait_context_output(context, 0, length % 2 ? PLAIT_FLOAT32 : PLAIT_INT64, &length, 1,
                            &data));
    for (int64_t i = 0; i < length; i++) {
        if (length % 2) {
            ((float *)data)[i] = sum;
        } else {
            ((int64_t *)data)[i] = (int64_t)sum;
        }
    }
    return NULL;
}

static plait_session *open_repeat_sum(const char *inputs, int *calls) {
    plait_operator op = named_op(repeat_sum);
    op.user_data = calls;
    return open_graph_with(options_for(&op),
                           JOIN(graph_input("length", "1", "1"), graph_input("a", "1", "1"),
                                graph_call(DOMAIN ".Op", inputs, "repeated", NO_ATTRIBUTES),
                                graph_node("Add", "repeated", "repeated", "twice"),
                                graph_call("Cast", "twice", "y", attribute_int("to", PLAIT_INT32)),
                                graph_output_of_type("y", PLAIT_INT32)));
}

static plait_status *run_repeat_sum(plait_session *session, int length, int expected) {
    plait_value *inputs[] = {wrap_number((float)length), wrap_number(3)}, *outputs[2] = {0};
    plait_status *status =
        plait_session_run(session, NULL, NULL, inputs, 2, NAMES("twice", "y"), outputs, 2);
    if (status) return status;
    plait_tensor twice = describe(outputs[0]), y = describe(outputs[1]);
    CHECK(twice.type == (length % 2 ? PLAIT_FLOAT32 : PLAIT_INT64));
    CHECK(y.type == PLAIT_INT32 && y.rank == 1 && y.shape[0] == length);
    for (int i = 0; i < length; i++) CHECK(((int32_t *)y.data)[i] == expected);
    return NULL;
}

TEST(an_operator_with_optional_and_variadic_inputs_picks_its_type_and_shape_in_each_call) {
    const struct {
        const char *inputs;
        int result;
    } cases[] = {{"length", 0}, {"length,,a", 6}, {"length,,a,a,a", 18}, {"length,a,a,a", 36}};
    const int lengths[] = {3, 2, 5, 0, 100000, 1};
    for (size_t i = 0; i < COUNT(cases); i++) {
        int calls = 0;
        plait_session *session = open_repeat_sum(cases[i].inputs, &calls);
        for (size_t j = 0; j < COUNT(lengths); j++) {
            OK(run_repeat_sum(session, lengths[j], cases[i].result));
        }
        CHECK(calls == COUNT(lengths));
    }
}

TEST(its_error_reaches_the_caller_with_the_nodes_name) {
    int calls = 0;
    plait_session *session = open_repeat_sum("length,,a", &calls);
    FAILS(run_repeat_sum(session, -1, 0), PLAIT_RUN_FAILED, "\"repeated\"", DOMAIN ".Op",
          "the length is negative");
    OK(run_repeat_sum(session, 1, 6));
}

static plait_status *decline(void *unused, plait_context *context) {
    (void)unused, (void)context;
    return plait_status_create(PLAIT_UNSUPPORTED, "100% beyond me");
}

TEST(its_error_keeps_its_code) {
    FAILS(run_once(decline), PLAIT_UNSUPPORTED, "\"y\"", "100% beyond me");
}

static plait_status *number_outputs(void *unused, plait_context *context) {
    (void)unused;
    size_t count;
    OK(plait_context_output_count(context, &count));
    for (size_t i = 0; i < count; i++) OK(give_number(context, i, (float)(10 * count + i)));
    return NULL;
}

TEST(an_operator_gives_all_its_outputs_even_if_only_one_is_wanted) {
    plait_operator op = named_op(number_outputs);
    plait_session *session = open_graph_with(
        options_for(&op), JOIN(graph_input("x", "1", "1"),
                               graph_call(DOMAIN ".Op", "x", "a,b,c", NO_ATTRIBUTES),
                               graph_output("c", "1", "1")));
    plait_value *x = wrap_number(0), *outputs[3] = {0};
    OK(plait_session_run(session, NULL, NULL, &x, 1, NULL, outputs, 1));
    OK(plait_session_run(session, NULL, NULL, &x, 1, NAMES("b", "a"), outputs + 1, 2));
    CHECK(number_in(outputs[0]) == 32);
    CHECK(number_in(outputs[1]) == 31 && number_in(outputs[2]) == 30);
}

static plait_status *read_attributes(void *unused, plait_context *context) {
    (void)unused;
    const struct {
        const char *name;
        plait_type type;
        size_t rank;
        int64_t shape[2];
        const void *data;
        size_t bytes;
    } cases[] = {
        {"int", PLAIT_INT64, 0, {0}, (int64_t[]){-7}, 8},
        {"float", PLAIT_FLOAT32, 0, {0}, (float[]){0.5}, 4},
        {"ints", PLAIT_INT64, 1, {2}, (int64_t[]){3, 4}, 16},
        {"floats", PLAIT_FLOAT32, 1, {2}, (float[]){1.5, 2.5}, 8},
        {"text", PLAIT_UINT8, 1, {4}, "warp", 4},
        {"empty", PLAIT_UINT8, 1, {0}, "", 0},
        {"texts", PLAIT_UINT8, 2, {2, 4}, "a\0\0\0bcd", 8},
        {"tensor", PLAIT_FLOAT64, 2, {1, 2}, (double[]){5, 6}, 16},
    };
    plait_tensor tensors[COUNT(cases)], other = {.struct_size = sizeof other};
    for (size_t i = 0; i < COUNT(cases); i++) {
        tensors[i].struct_size = sizeof *tensors;
        OK(plait_context_attribute(context, cases[i].name, &tensors[i]));
    }
    for (int i = 0; i < 200; i++) plait_session_release(open_digits()); /* The collector runs. */
    for (size_t i = 0; i < COUNT(cases); i++) {
        plait_tensor t = tensors[i];
        CHECK(t.type == cases[i].type && t.rank == cases[i].rank && t.bytes == cases[i].bytes);
        for (size_t axis = 0; axis < t.rank; axis++) CHECK(t.shape[axis] == cases[i].shape[axis]);
        CHECK(memcmp(t.data, cases[i].data, t.bytes) == 0);
        if (t.type == PLAIT_UINT8) CHECK(strcmp(t.data, cases[i].data) == 0);
        if (t.type == PLAIT_FLOAT64) CHECK((uintptr_t)t.data % sizeof(double) == 0);
    }
    OK(plait_context_attribute(context, "absent", &other));
    CHECK(other.type == 0);
    FAILS(plait_context_attribute(context, "graph", &other), PLAIT_UNSUPPORTED, "\"graph\"");
    return give_number(context, 0, 42);
}

TEST(attributes_are_read_as_tensors_that_last_for_the_call) {
    plait_operator op = named_op(read_attributes);
    fields graph = JOIN(graph_input("z", "1", "1"), graph_output("z", "1", "1"));
    fields attributes =
        JOIN(attribute_int("int", (size_t)-7), attribute_float("float", 0.5),
             attribute_ints("ints", 3, 4), attribute_floats("floats", 1.5, 2.5),
             attribute_text("text", "warp"), attribute_text("empty", ""),
             attribute_texts("texts", "a", "bcd"),
             attribute_matrix("tensor", PLAIT_FLOAT64, 1, 2, (double[]){5, 6}, 16),
             attribute_graph("graph", graph));
    OK(run_node(open_node(&op, attributes), NULL, wrap_number(1)));
}

static plait_status *copy_aligned(void *unused, plait_context *context) {
    (void)unused;
    const float *x = input_at(context, 0).data;
    CHECK((uintptr_t)x % sizeof *x == 0);
    return give_number(context, 0, *x);
}

TEST(an_input_is_aligned_even_if_the_callers_is_not) {
    float memory[2];
    char *odd = memcpy((char *)memory + 1, (float[]){42}, sizeof(float));
    plait_value *x;
    OK(plait_value_wrap(PLAIT_FLOAT32, (int64_t[]){1, 1}, 2, odd, sizeof(float), &x));
    plait_operator op = named_op(copy_aligned);
    OK(run_node(open_node(&op, NO_ATTRIBUTES), NULL, x));
}

enum { SCRATCH_BYTES = 8 << 20 };

static plait_status *use_scratch(void *unused, plait_context *context) {
    (void)unused;
    void *first, *second;
    OK(plait_context_scratch(context, SCRATCH_BYTES, &first));
    OK(plait_context_scratch(context, SCRATCH_BYTES, &second));
    CHECK((uintptr_t)first % 64 == 0 && (uintptr_t)second % 64 == 0);
    memset(first, 40, SCRATCH_BYTES);
    memset(second, 2, SCRATCH_BYTES);
    return give_number(context, 0, *(char *)first + *(char *)second);
}

TEST(scratch_memory_is_freed_after_the_call) {
    plait_operator op = named_op(use_scratch);
    plait_session *session = open_node(&op, NO_ATTRIBUTES);
    size_t before = allocated();
    OK(run_node(session, NULL, wrap_number(1)));
    CHECK(allocated() < before + SCRATCH_BYTES / 2);
}

static int met, visits[2 * 21];

/* Its user data is an offset, and no address. */
static void visit(void *offset, size_t index) { count_up(&visits[(uintptr_t)offset + index]); }

static void meet_and_visit(void *context, size_t index) {
    count_up(&met);
    await_count(&met, 2);
    CHECK(input_at(context, 0).type == PLAIT_FLOAT32);
    OK(plait_context_parallel(context, 21, visit, (void *)(21 * index)));
}

static plait_status *loop_in_a_loop(void *unused, plait_context *context) {
    (void)unused;
    OK(plait_context_parallel(context, 0, meet_and_visit, context));
    OK(plait_context_parallel(context, 2, meet_and_visit, context));
    float once = 0;
    for (size_t i = 0; i < COUNT(visits); i++) once += visits[i] == 1;
    return give_number(context, 0, once);
}

TEST(a_parallel_loop_has_two_threads_and_may_hold_another) { OK(run_once(loop_in_a_loop)); }

static plait_run_options *cancellable;

static void cancel(void *calls, size_t index) {
    (void)index;
    count_up(calls);
    OK(plait_run_options_set_cancelled(cancellable, true));
}

static plait_status *cancel_in_a_loop(void *calls, plait_context *context) {
    OK(plait_context_check_stop(context));
    FAILS(plait_context_parallel(context, 1000, cancel, calls), PLAIT_CANCELLED, "cancel");
    FAILS(plait_context_check_stop(context), PLAIT_CANCELLED, "cancel");
    return NULL;
}

TEST(a_stopped_run_skips_the_rest_of_a_loop_and_needs_no_outputs) {
    int calls = 0;
    plait_operator op = named_op(cancel_in_a_loop);
    op.user_data = &calls;
    cancellable = new_run_options();
    FAILS(run_node(open_node(&op, NO_ATTRIBUTES), cancellable, wrap_number(1)), PLAIT_CANCELLED,
          "cancel");
    CHECK(calls == 1 || calls == 2);
}

static void classify_one(void *digits, size_t digit) { classify(digits, (int)digit, 1); }

/* Op(x) runs its own session on x - 1, and at 0 runs another. */
static plait_status *recurse(void *own, plait_context *context) {
    float x = *(const float *)input_at(context, 0).data;
    if (x > 0) {
        OK(run_node(*(plait_session **)own, NULL, wrap_number(x - 1)));
    } else {
        plait_session *digits = open_digits();
        classify(digits, 0, 10);
        OK(plait_context_parallel(context, 10, classify_one, digits));
        plait_session_release(digits);
    }
    return give_number(context, 0, 42);
}

TEST(an_operator_may_run_its_own_session_and_others) {
    plait_session *session;
    plait_operator op = named_op(recurse);
    op.user_data = &session;
    session = open_node(&op, NO_ATTRIBUTES);
    OK(run_node(session, NULL, wrap_number(5)));
}

static plait_status *misuse(void *unused, plait_context *context) {
    (void)unused;
    void *data = NULL;
    const int64_t one[] = {1}, negative[] = {-1}, huge[] = {INT64_MAX};
    plait_tensor tensor = {.struct_size = sizeof tensor}, unsized = {.struct_size = 0};
    INVALID(plait_context_input_count(context, NULL), "count is NULL");
    INVALID(plait_context_output_count(context, NULL), "count is NULL");
    INVALID(plait_context_input(context, 0, NULL), "tensor is NULL");
    INVALID(plait_context_input(context, 0, &unsized), "tensor->struct_size is 0");
    INVALID(plait_context_attribute(context, NULL, &tensor), "name is NULL");
    INVALID(plait_context_output(context, 1, PLAIT_FLOAT32, one, 1, &data), "index 1", "has 1");
    INVALID(plait_context_output(context, 0, PLAIT_FLOAT32, NULL, 1, &data), "shape is NULL");
    INVALID(plait_context_output(context, 0, PLAIT_FLOAT32, one, 65, &data), "limit is 64");
    INVALID(plait_context_output(context, 0, PLAIT_FLOAT32, negative, 1, &data), "negative");
    INVALID(plait_context_output(context, 0, PLAIT_FLOAT32, one, 1, NULL), "data is NULL");
    INVALID(plait_context_output(context, 0, 14, one, 1, &data), "complex64");
    INVALID(plait_context_output(context, 0, PLAIT_INT64, one, 1, &data), "int64", "float32");
    FAILS(plait_context_output(context, 0, PLAIT_FLOAT32, huge, 1, &data), PLAIT_OUT_OF_MEMORY,
          "too large");
    INVALID(plait_context_scratch(context, 1, NULL), "data is NULL");
    INVALID(plait_context_scratch(context, SIZE_MAX, &data), "bytes is");
    FAILS(plait_context_scratch(context, (size_t)1 << 46, &data), PLAIT_OUT_OF_MEMORY, "memory");
    INVALID(plait_context_parallel(context, 1, NULL, NULL), "body is NULL");
    INVALID(plait_context_parallel(context, SIZE_MAX, visit, NULL), "count is");
    CHECK(!data);
    OK(give_number(context, 0, 42));
    INVALID(give_number(context, 0, 0), "twice");
    return NULL;
}

TEST(a_misused_context_stays_usable) {
    plait_type types[] = {PLAIT_FLOAT32};
    plait_operator op = named_op(misuse);
    op.output_types = types, op.output_type_count = 1;
    plait_session *session = open_node(&op, NO_ATTRIBUTES);
    types[0] = PLAIT_INT64;
    OK(run_node(session, NULL, wrap_number(1)));
}

static plait_status *do_nothing(void *unused, plait_context *context) {
    (void)unused, (void)context;
    return NULL;
}

TEST(an_output_that_is_left_out_fails_the_run) {
    FAILS(run_once(do_nothing), PLAIT_RUN_FAILED, "\"y\"", "output");
}

TEST(a_bad_operator_is_refused) {
    plait_options *options = options_for(&gate);
    const struct {
        plait_operator op;
        const char *text;
    } cases[] = {
        {{0, DOMAIN, "Op", NULL, 0, do_nothing, NULL}, "expected sizeof(plait_operator)"},
        {{sizeof gate, NULL, "Op", NULL, 0, do_nothing, NULL}, "op->domain is NULL"},
        {{sizeof gate, DOMAIN, NULL, NULL, 0, do_nothing, NULL}, "op->name is NULL"},
        {{sizeof gate, DOMAIN, "", NULL, 0, do_nothing, NULL}, "op->name is empty"},
        {{sizeof gate, DOMAIN, "Op", NULL, 1, do_nothing, NULL}, "op->output_types is NULL"},
        {{sizeof gate, DOMAIN, "Op", (plait_type[]){14}, 1, do_nothing, NULL}, "complex64"},
        {{sizeof gate, DOMAIN, "Op", NULL, 0, NULL, NULL}, "op->compute is NULL"},
        {{sizeof gate, DOMAIN, "Gate", NULL, 0, do_nothing, NULL}, DOMAIN ".Gate"},
        {{sizeof gate, "", "Add", NULL, 0, do_nothing, NULL}, "Add"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        INVALID(plait_options_add_operator(options, &cases[i].op), cases[i].text);
    }
    INVALID(plait_options_add_operator(options, NULL), "op is NULL");
}

TEST(an_operator_belongs_to_its_options_alone) {
    open_gated();
    fields model = model_of(gated_graph());
    plait_session *session;
    FAILS(plait_session_open_bytes(model.data, model.size, NULL, &session), PLAIT_UNSUPPORTED,
          DOMAIN ".Gate");
}
