/* Strings, sequences, maps and optionals. */
#include <string.h>

#include "onnx.h"

#define FLOATS "seq(tensor(float))"
#define SCORES "map(string,tensor(float))"

static const float six[] = {1, 2, 3, 4, 5, 6};
/* An empty string may point anywhere. */
static const plait_string words[] = {{"a\0b", 3}, {(const char *)1, 0}, {"\xffxyz", 1}};

static plait_value *vector(plait_type type, const void *data, int64_t count, size_t size) {
    plait_value *value;
    OK(plait_value_wrap(type, &count, 1, data, (size_t)count * size, &value));
    return value;
}

static plait_value *floats(int64_t count) { return vector(PLAIT_FLOAT32, six, count, 4); }

static plait_value *strings(const plait_string *first, int64_t count) {
    return vector(PLAIT_STRING, first, count, sizeof *first);
}

static plait_value *compose(const char *type_name, plait_value *const *items, size_t count) {
    plait_value *value;
    OK(plait_value_compose(type_name, items, count, &value));
    return value;
}

static plait_value *scores(int64_t count) {
    return compose(SCORES, VALUES(strings(words, count), floats(count)), 2);
}

/* Opens a model whose input x is its output. */
static plait_session *open_passing(fields type) {
    return open_graph(JOIN(graph_input_as("x", type), graph_output_as("x", type)));
}

static plait_value *run(plait_session *session, plait_value *x) {
    plait_value *y = NULL;
    OK(plait_session_run(session, NULL, NULL, &x, 1, NULL, &y, 1));
    return y;
}

static void check_strings(const plait_tensor *tensor, const plait_string *expected, size_t count) {
    CHECK(tensor->type == PLAIT_STRING && tensor->rank == 1 && tensor->shape[0] == (int64_t)count);
    CHECK(tensor->bytes == count * sizeof *expected && tensor->item_count == 0);
    const plait_string *actual = tensor->data;
    for (size_t i = 0; i < count; i++) {
        CHECK(actual[i].bytes == expected[i].bytes && actual[i].data[actual[i].bytes] == 0);
        CHECK(!actual[i].bytes || memcmp(actual[i].data, expected[i].data, actual[i].bytes) == 0);
    }
}

static void check_scores(const plait_tensor *map, size_t count) {
    CHECK(map->type == PLAIT_MAP && map->item_count == 2);
    check_strings(map->items[0], words, count);
    CHECK(map->items[1]->bytes == 4 * count && memcmp(map->items[1]->data, six, 4 * count) == 0);
}

TEST(strings_keep_every_byte_and_may_be_fed_back) {
    plait_session *session = open_passing(tensor_type(PLAIT_STRING));
    for (int64_t count = 0; count <= 3; count++) {
        plait_tensor result = describe(run(session, run(session, strings(words, count))));
        check_strings(&result, words, (size_t)count);
    }
}

TEST(each_run_reads_wrapped_strings_afresh) {
    plait_session *session = open_passing(tensor_type(PLAIT_STRING));
    plait_string word = {"one", 3};
    plait_value *x = strings(&word, 1), *first = run(session, x);
    word = (plait_string){"three", 5};
    plait_tensor before = describe(first), after = describe(run(session, x));
    CHECK(describe(x).data == &word);
    check_strings(&before, &(plait_string){"one", 3}, 1);
    check_strings(&after, &word, 1);
}

TEST(impossible_strings_are_refused) {
    plait_session *session = open_passing(tensor_type(PLAIT_STRING));
    plait_value *y = NULL;
    INVALID(plait_value_wrap(PLAIT_STRING, (int64_t[]){2}, 1, words, sizeof words, &y),
            "string [2] takes 32 bytes of plait_string, but there are 48");
    INVALID(plait_value_wrap(PLAIT_STRING, (int64_t[]){-1}, 1, NULL, 0, &y), "negative size");
    const struct {
        plait_string word;
        plait_code code;
        const char *message;
    } cases[] = {
        {{NULL, 1}, PLAIT_INVALID_ARGUMENT, "string 0: the argument data is NULL"},
        {{"a", SIZE_MAX}, PLAIT_INVALID_ARGUMENT, "string 0: the argument data has a length"},
        {{"a", (size_t)1 << 50}, PLAIT_OUT_OF_MEMORY, "bytes are needed"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        plait_value *x = strings(&cases[i].word, 1);
        FAILS(plait_session_run(session, NULL, NULL, &x, 1, NULL, &y, 1), cases[i].code,
              "input \"x\"", cases[i].message);
        FAILS(plait_value_compose("seq(tensor(string))", &x, 1, &y), cases[i].code, "item 0",
              cases[i].message);
        plait_value_release(x); /* It would wait for ever if a failure had left it borrowed. */
    }
    CHECK(!y);
}

TEST(a_port_and_a_value_tell_their_whole_types) {
    fields map = map_type(PLAIT_STRING, tensor_type(PLAIT_FLOAT32));
    plait_session *session = open_passing(optional_type(sequence_type(map)));
    plait_port port = {.struct_size = sizeof port};
    OK(plait_session_input(session, 0, &port));
    CHECK(port.type == PLAIT_OPTIONAL && strcmp(port.type_name, "optional(seq(" SCORES "))") == 0);

    plait_value *rows = compose("seq(" SCORES ")", VALUES(scores(3), scores(3), scores(0)), 3);
    plait_tensor some = describe(run(session, compose(port.type_name, &rows, 1)));
    CHECK(some.type == PLAIT_OPTIONAL && some.item_count == 1);
    const plait_tensor *sequence = some.items[0];
    CHECK(sequence->struct_size == sizeof some);
    CHECK(sequence->type == PLAIT_SEQUENCE && sequence->item_count == 3);
    check_scores(sequence->items[0], 3);
    check_scores(sequence->items[1], 3);
    check_scores(sequence->items[2], 0);

    plait_tensor none = describe(run(session, compose(port.type_name, NULL, 0)));
    CHECK(none.type == PLAIT_OPTIONAL && none.item_count == 0);
}

TEST(a_container_has_a_copy_of_its_items) {
    float number = 1;
    plait_value *item = wrap_floats(&number, 1, 1), *sequence = compose(FLOATS, &item, 1);
    plait_value_release(item);
    number = 2;
    const plait_tensor *copy = describe(sequence).items[0];
    CHECK(copy->type == PLAIT_FLOAT32 && copy->rank == 2 && *(float *)copy->data == 1);
    CHECK(describe(sequence).items[0] == copy);
}

TEST(a_program_of_the_first_version_sees_an_empty_tensor_of_an_unknown_type) {
    plait_tensor tensor = {.struct_size = offsetof(plait_tensor, items), .item_count = 42};
    OK(plait_value_tensor(scores(3), &tensor));
    CHECK(tensor.type == PLAIT_MAP && tensor.rank == 1 && tensor.shape[0] == 0);
    CHECK(tensor.data && tensor.bytes == 0 && !tensor.items && tensor.item_count == 42);

    plait_port port = {.struct_size = offsetof(plait_port, type_name)};
    OK(plait_session_input(open_passing(sequence_type(tensor_type(PLAIT_INT4))), 0, &port));
    CHECK(port.type == PLAIT_SEQUENCE && strcmp(port.name, "x") == 0 && !port.type_name);
}

TEST(an_impossible_container_is_refused) {
    plait_value *stale = floats(1), *keys = strings(words, 2), *two = floats(2), *value = NULL;
    plait_value_release(stale);
    const struct {
        const char *type_name;
        plait_value *const *items;
        size_t count;
        const char *message;
    } cases[] = {
        {NULL, NULL, 0, "type_name is NULL"},
        {"", NULL, 0, "\"\" is not the type of a container"},
        {"tensor(float)", NULL, 0, "not the type of a container"},
        {"seq(float)", NULL, 0, "not the type of a container"},
        {"seq(tensor(float)", NULL, 0, "not the type of a container"},
        {"seq(tensor(complex64))", NULL, 0, "not the type of a container"},
        {"seq(seq(tensor(float)))", NULL, 0, "not the type of a container"},
        {"map(tensor(float))", NULL, 0, "not the type of a container"},
        {FLOATS, NULL, 1, "items is NULL"},
        {FLOATS, &two, SIZE_MAX, "items has a length of"},
        {FLOATS, VALUES(two, NULL), 2, "item 1: the value handle is NULL"},
        {FLOATS, VALUES(two, stale), 2, "item 1: the value handle was released"},
        {FLOATS, VALUES((plait_value *)new_run_options()), 1, "expected a plait_value"},
        {FLOATS, VALUES(two, keys), 2, "item 1: type string, expected float32"},
        {FLOATS, VALUES(scores(1)), 1, "item 0: type map(string, float32), expected float32"},
        {"optional(tensor(float))", VALUES(two, two), 2, "one item or none"},
        {SCORES, &keys, 1, "a map has 2 items"},
        {SCORES, VALUES(two, two), 2, "item 0: type float32, expected string"},
        {SCORES, VALUES(keys, floats(3)), 2, "shapes [2] and [3]"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        INVALID(plait_value_compose(cases[i].type_name, cases[i].items, cases[i].count, &value),
                cases[i].message);
    }
    INVALID(plait_value_compose(FLOATS, NULL, 0, NULL), "value is NULL");
    CHECK(!value);
    plait_value_release(two);
}

TEST(no_number_wraps_memory_as_a_container) {
    const plait_type types[] = {PLAIT_SEQUENCE, PLAIT_MAP, PLAIT_OPTIONAL, 0x701, 0x10001};
    for (size_t i = 0; i < COUNT(types); i++) {
        plait_value *value;
        INVALID(plait_value_wrap(types[i], NULL, 0, six, sizeof six, &value), "plait_value_compose");
    }
}

TEST(a_run_refuses_a_value_of_another_kind_and_writes_only_into_numbers) {
    plait_session *session = open_passing(sequence_type(tensor_type(PLAIT_FLOAT32)));
    plait_value *x = compose(FLOATS, NULL, 0), *y = NULL;
    INVALID(plait_session_run(session, NULL, NULL, VALUES(floats(1)), 1, NULL, &y, 1),
            "type float32, expected sequence(float32)");
    INVALID(plait_session_run(session, NULL, NULL, &x, 1, NULL, VALUES(floats(0)), 1),
            "the value is float32");
    INVALID(plait_session_run(session, NULL, NULL, &x, 1, NULL, VALUES(run(session, x)), 1),
            "cannot write into a value of " FLOATS);
    INVALID(plait_session_run(open_passing(tensor_type(PLAIT_STRING)), NULL, NULL,
                              VALUES(strings(words, 1)), 1, NULL, VALUES(strings(words + 1, 1)), 1),
            "cannot write into a value of tensor(string)");
}

TEST(releasing_strings_frees_their_description_too) {
    static char text[1 << 20];
    plait_session *session = open_passing(tensor_type(PLAIT_STRING));
    plait_value *x = strings(&(plait_string){text, sizeof text}, 1);
    plait_value_release(run(session, x));
    size_t before = allocated();
    for (int i = 0; i < 20; i++) {
        plait_value *y = run(session, x);
        CHECK(describe(y).bytes == sizeof(plait_string));
        plait_value_release(y);
    }
    CHECK(allocated() < before + sizeof text);
}
