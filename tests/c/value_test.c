#include <string.h>

#include "check.h"

static const float six[6];

TEST(a_null_status_is_success) {
    CHECK(plait_status_code(NULL) == PLAIT_OK);
    CHECK(strcmp(plait_status_message(NULL), "") == 0);
    plait_status_release(NULL);
}

TEST(a_status_that_is_made_is_always_a_failure) {
    char message[] = "too sharp";
    plait_status *status = plait_status_create(PLAIT_UNSUPPORTED, message);
    message[0] = 0;
    FAILS(status, PLAIT_UNSUPPORTED, "too sharp");
    FAILS(plait_status_create(PLAIT_DEADLINE_EXCEEDED, NULL), PLAIT_DEADLINE_EXCEEDED, "");
    const plait_code others[] = {PLAIT_OK, -1, PLAIT_DEVICE_ERROR + 1};
    for (size_t i = 0; i < COUNT(others); i++) {
        FAILS(plait_status_create(others[i], "odd"), PLAIT_RUN_FAILED, "odd");
    }
}

TEST(wrapping_borrows_the_elements_and_copies_the_shape) {
    int64_t shape[] = {2, 3};
    plait_value *value;
    OK(plait_value_wrap(PLAIT_FLOAT32, shape, 2, six, sizeof six, &value));
    shape[0] = 7;
    plait_tensor tensor = describe(value);
    CHECK(tensor.type == PLAIT_FLOAT32 && tensor.data == six && tensor.bytes == sizeof six);
    CHECK(tensor.rank == 2 && tensor.shape[0] == 2 && tensor.shape[1] == 3);
}

TEST(each_type_has_its_size) {
    const struct {
        plait_type type;
        size_t size;
    } cases[] = {
        {PLAIT_FLOAT32, 4}, {PLAIT_FLOAT64, 8}, {PLAIT_BOOL, 1},   {PLAIT_INT8, 1},
        {PLAIT_INT16, 2},   {PLAIT_INT32, 4},   {PLAIT_INT64, 8},  {PLAIT_UINT8, 1},
        {PLAIT_UINT16, 2},  {PLAIT_UINT32, 4},  {PLAIT_UINT64, 8}, {PLAIT_FLOAT16, 2},
        {PLAIT_BFLOAT16, 2},     {PLAIT_FLOAT8E4M3FN, 1},   {PLAIT_FLOAT8E4M3FNUZ, 1},
        {PLAIT_FLOAT8E5M2, 1},   {PLAIT_FLOAT8E5M2FNUZ, 1}, {PLAIT_FLOAT8E8M0, 1},
        {PLAIT_FLOAT4E2M1, 1},   {PLAIT_INT4, 1},           {PLAIT_UINT4, 1},
        {PLAIT_INT2, 1},         {PLAIT_UINT2, 1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        plait_value *scalar;
        OK(plait_value_wrap(cases[i].type, NULL, 0, six, cases[i].size, &scalar));
        CHECK(describe(scalar).type == cases[i].type && describe(scalar).rank == 0);
    }
}

TEST(an_empty_value_needs_no_memory) {
    plait_tensor tensor = describe(wrap_floats(NULL, 0, 3));
    CHECK(tensor.bytes == 0 && tensor.shape[0] == 0 && tensor.shape[1] == 3);
}

TEST(an_impossible_value_is_refused) {
    const int64_t shape[] = {2, 3}, huge[] = {INT64_MAX, INT64_MAX};
    const struct {
        plait_type type;
        const int64_t *shape;
        size_t rank;
        const void *data;
        size_t bytes;
        const char *message;
    } cases[] = {
        {0, shape, 2, six, 24, "undefined"},
        {14, shape, 2, six, 12, "complex64"},
        {PLAIT_INT4, shape, 2, six, 6, "int4 [2, 3] takes 3 bytes, but there are 6"},
        {-5, shape, 2, six, 24, "type -5"},
        {PLAIT_FLOAT32, NULL, 2, six, 24, "shape is NULL"},
        {PLAIT_FLOAT32, shape, 65, six, 24, "length of 65, and the limit is 64"},
        {PLAIT_FLOAT32, shape, SIZE_MAX, six, 24, "the limit is 64"},
        {PLAIT_FLOAT32, (int64_t[]){-2, -3}, 2, six, 24, "[-2, -3] has a negative size"},
        {PLAIT_FLOAT32, huge, 2, six, 4, "too large"},
        {PLAIT_FLOAT32, shape, 2, NULL, 24, "data is NULL"},
        {PLAIT_FLOAT32, shape, 2, six, 6, "float32 [2, 3] takes 24 bytes, but there are 6"},
        {PLAIT_FLOAT32, shape, 2, six, 25, "takes 24 bytes, but there are 25"},
        {PLAIT_FLOAT32, shape, 2, six, SIZE_MAX, "data has a length of"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        plait_value *value = NULL;
        INVALID(plait_value_wrap(cases[i].type, cases[i].shape, cases[i].rank, cases[i].data,
                                 cases[i].bytes, &value),
                cases[i].message);
        CHECK(!value);
    }
    INVALID(plait_value_wrap(PLAIT_FLOAT32, shape, 2, six, 24, NULL), "value is NULL");
}

TEST(a_struct_of_a_later_version_keeps_its_size_and_its_new_fields) {
    struct {
        plait_tensor known;
        int64_t later;
    } grown = {{.struct_size = sizeof grown}, 42};
    OK(plait_value_tensor(wrap_floats(six, 2, 3), &grown.known));
    CHECK(grown.known.struct_size == sizeof grown && grown.known.bytes == 24 && grown.later == 42);
}

TEST(a_struct_that_is_missing_or_too_small_is_refused) {
    plait_value *value = wrap_floats(six, 2, 3);
    plait_tensor tensor = {.struct_size = offsetof(plait_tensor, items) - 1};
    INVALID(plait_value_tensor(value, &tensor), "tensor->struct_size", "sizeof(plait_tensor)");
    CHECK(tensor.rank == 0);
    INVALID(plait_value_tensor(value, NULL), "tensor is NULL");
}
