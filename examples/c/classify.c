/* Classifies a handwritten digit with a model that is embedded in the program. */
#include <plait.h>
#include <stdio.h>
#include <stdlib.h>

static const unsigned char model[] = {
#include "digits.ort.inc"
};

/* An image that the model was not trained on. examples/digits/train.py credits the data. */
static const float image[8][8] = {
    {0, 1, 15, 15,  2,  0, 0, 0},
    {0, 7, 14, 13,  9,  0, 0, 0},
    {0, 9,  9,  6, 13,  0, 0, 0},
    {0, 1,  0,  8, 12,  0, 0, 0},
    {0, 0,  0,  8, 12,  0, 0, 0},
    {0, 0,  0, 11,  6,  0, 0, 0},
    {0, 0,  7, 16, 16, 16, 7, 0},
    {0, 0, 16, 15, 12, 12, 3, 0},
};

static void draw(void) {
    for (int y = 0; y < 8; y++) {
        for (int x = 0; x < 8; x++) {
            char shade = " .:*#"[(int)image[y][x] / 4];
            printf("%c%c", shade, shade);
        }
        putchar('\n');
    }
}

static void check(plait_status *status) {
    if (!status) return;
    fprintf(stderr, "classify: %s\n", plait_status_message(status));
    plait_status_release(status);
    exit(EXIT_FAILURE);
}

int main(void) {
    plait_session *session;
    check(plait_session_open_bytes(model, sizeof model, NULL, &session));

    const int64_t shape[] = {1, 64};
    plait_value *input;
    check(plait_value_wrap(PLAIT_FLOAT32, shape, 2, image, sizeof image, &input));

    plait_value *output = NULL; /* asks the run to allocate it */
    check(plait_session_run(session, NULL, NULL, &input, 1, NULL, &output, 1));

    plait_tensor result = {.struct_size = sizeof result};
    check(plait_value_tensor(output, &result));
    const float *probabilities = result.data;
    int best = 0;
    for (int digit = 1; digit < result.shape[1]; digit++) {
        if (probabilities[digit] > probabilities[best]) best = digit;
    }
    draw();
    printf("The digit is %d, with probability %.5f.\n", best, probabilities[best]);

    plait_value_release(output);
    plait_value_release(input);
    plait_session_release(session);
    return EXIT_SUCCESS;
}
