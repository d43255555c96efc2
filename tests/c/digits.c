#include "digits.h"

#include <math.h>
#include <stdio.h>

static float images[10][64], probabilities[10][10];

__attribute__((constructor)) static void read_held_out(void) {
    FILE *file = fopen(DIGITS "/held_out.txt", "r");
    CHECK(file);
    for (int digit = 0; digit < 10; digit++) {
        int label;
        CHECK(fscanf(file, "%d", &label) == 1 && label == digit);
        for (int i = 0; i < 64; i++) CHECK(fscanf(file, "%f", &images[digit][i]) == 1);
        for (int i = 0; i < 10; i++) CHECK(fscanf(file, "%f", &probabilities[digit][i]) == 1);
    }
    fclose(file);
}

plait_session *open_digits(void) {
    plait_session *session;
    OK(plait_session_open(DIGITS_MODEL, NULL, &session));
    return session;
}

plait_value *wrap_images(int first, int count) { return wrap_floats(images[first], count, 64); }

void check_probabilities(const plait_value *output, int first, int count) {
    plait_tensor tensor = describe(output);
    CHECK(tensor.type == PLAIT_FLOAT32 && tensor.rank == 2);
    CHECK(tensor.shape[0] == count && tensor.shape[1] == 10);
    CHECK(tensor.bytes == (size_t)count * sizeof *probabilities);
    const float *actual = tensor.data;
    for (int i = 0; i < count * 10; i++) {
        CHECK(fabsf(actual[i] - probabilities[first + i / 10][i % 10]) < 1e-5f);
    }
}

void classify(plait_session *session, int first, int count) {
    plait_value *input = wrap_images(first, count), *output = NULL;
    OK(plait_session_run(session, NULL, NULL, &input, 1, NULL, &output, 1));
    check_probabilities(output, first, count);
    plait_value_release(output);
    plait_value_release(input);
}
