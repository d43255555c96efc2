/* Gives the samples of docs/c.md what they speak of, and checks what they do. */
#include <assert.h>
#include <plait.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

/* SAMPLE: Errors */

static const float pixels[64];
static int consumed;

static plait_session *open_model(const char *path) {
    plait_session *session;
    check(plait_session_open(path, NULL, &session));
    return session;
}

static plait_value *row(const float *data, int64_t length) {
    plait_value *value;
    check(plait_value_wrap(PLAIT_FLOAT32, (int64_t[]){1, length}, 2, data, length * sizeof *data, &value));
    return value;
}

static plait_tensor describe(const plait_value *value) {
    plait_tensor tensor = {.struct_size = sizeof tensor};
    check(plait_value_tensor(value, &tensor));
    return tensor;
}

static float first(const plait_value *value) { return *(const float *)describe(value).data; }

static void consume(const plait_value *output) {
    assert(describe(output).shape[1] == 10);
    consumed++;
}

static void reply(void *request, const plait_value *output) {
    consume(output);
    sem_post(request);
}

static void report(const int64_t *labels, const float *scores, int64_t count) {
    assert(count == 2 && labels[1] == 9 && scores[1] == 4);
    consumed++;
}

static void run_a_model(void) {
    /* SAMPLE: Run a model */
    assert(result.rank == 2 && result.bytes == 10 * sizeof(float));
}

static void containers(void) {
    /* SAMPLE: Strings and containers */
    assert(describe(map).type == PLAIT_MAP && describe(map).items[0]->shape[0] == 2);

    plait_value *x = row((const float[]){3, 4}, 2), *y = NULL;
    check(plait_session_run(open_model("classifier.onnx"), NULL, NULL, &x, 1, NULL, &y, 1));
    plait_tensor result = describe(y);
    /* SAMPLE: Strings and containers 2 */
    assert(consumed == 1);
}

static void stop_a_run(void) {
    plait_session *session = open_model("endless.onnx");
    plait_value *input = row(pixels, 1), *output = NULL;
    /* SAMPLE: Stop a run */
    assert(plait_status_code(status) == PLAIT_DEADLINE_EXCEEDED);
}

static void run_an_entry(void) {
    plait_session *session = open_model("account.tflite");
    plait_value *input, *output = NULL;
    check(plait_value_wrap(PLAIT_INT8, (int64_t[]){1, 2}, 2, "\x09\x01", 2, &input));
    /* SAMPLE: Run an entry */
    assert(first(output) == 2);
}

static void carry_variables(plait_run_options *run_options) {
    plait_session *session = open_model("counter.tflite");
    plait_value *frame = row((const float[]){5}, 1), *score = NULL;
    /* SAMPLE: Carry a state */
    check(plait_session_run(session, run_options, NULL, &frame, 1, NULL, &score, 1));
    assert(first(score) == 10);
}

static void feed_back(plait_run_options *run_options) {
    plait_session *session = open_model("recurrent.onnx");
    plait_value *token = row((const float[]){5}, 1), *logits = NULL;
    /* SAMPLE: Carry a state 2 */
    check(plait_session_run(session, run_options, NULL, &token, 1, NULL, &logits, 1));
    assert(first(logits) == -10);
}

/* SAMPLE: Run without waiting */

static void run_without_waiting(plait_session *session, plait_value *input) {
    sem_t replied, *request = &replied;
    sem_init(request, 0, 0);
    /* SAMPLE: Run without waiting 2 */
    while (sem_wait(request)) continue;
    assert(consumed == 2);
}

static void stream_batches(plait_session *session, plait_value **batches, size_t batch_count) {
    /* SAMPLE: Stream batches */
    assert(consumed == 4);
}

int main(void) {
    plait_run_options *run_options;
    check(plait_run_options_create(&run_options));
    plait_value *images[] = {row(pixels, 64), row(pixels, 64)};

    run_a_model();
    containers();
    stop_a_run();
    run_an_entry();
    carry_variables(run_options);
    feed_back(run_options);
    run_without_waiting(open_model("model.onnx"), images[0]);
    stream_batches(open_model("model.onnx"), images, 2);
}
