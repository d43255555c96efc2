/* run_model MODEL DIR... lets the model tests run a model from C.
 *
 * It opens one session. For each DIR in turn it reads in0.bin, in1.bin, ... in the order of the
 * session's inputs, runs, and writes out0.bin, .... A file holds a type, a rank and the sizes, each
 * an int64, and then the elements. */
#define _GNU_SOURCE
#include <err.h>
#include <plait.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void check(const char *subject, plait_status *status) {
    if (status) errx(1, "%s: %s", subject, plait_status_message(status));
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) err(1, "calloc");
    return memory;
}

static char *path_of(const char *folder, const char *side, size_t index) {
    char *path;
    if (asprintf(&path, "%s/%s%zu.bin", folder, side, index) < 0) err(1, "asprintf");
    return path;
}

/* Returns the content of a file, which must last as long as *value. */
static int64_t *read_value(const char *path, plait_value **value) {
    struct stat about;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &about) != 0) err(1, "%s", path);
    size_t bytes = (size_t)about.st_size, count = bytes / sizeof(int64_t);
    int64_t *words = allocate(count, sizeof *words);
    if (fread(words, 1, bytes, file) != bytes) errx(1, "%s: cannot read %zu bytes", path, bytes);
    fclose(file);

    if (count < 2 || (size_t)words[1] > count - 2) errx(1, "%s: the header is cut short", path);
    size_t rank = (size_t)words[1], header = 2 + rank;
    check(path, plait_value_wrap((plait_type)words[0], words + 2, rank, words + header,
                                 bytes - header * sizeof *words, value));
    return words;
}

static void write_value(const char *path, const plait_value *value) {
    plait_tensor tensor = {.struct_size = sizeof tensor};
    check(path, plait_value_tensor(value, &tensor));
    const int64_t header[] = {tensor.type, (int64_t)tensor.rank};
    FILE *file = fopen(path, "wb");
    if (!file) err(1, "%s", path);
    fwrite(header, sizeof header, 1, file);
    fwrite(tensor.shape, sizeof *tensor.shape, tensor.rank, file);
    fwrite(tensor.data, 1, tensor.bytes, file);
    if (ferror(file) || fclose(file) != 0) err(1, "%s", path);
}

static void run(plait_session *session, const char *folder) {
    size_t input_count, output_count;
    check(folder, plait_session_input_count(session, &input_count));
    check(folder, plait_session_output_count(session, &output_count));
    int64_t **contents = allocate(input_count, sizeof *contents);
    plait_value **inputs = allocate(input_count, sizeof *inputs);
    plait_value **outputs = allocate(output_count, sizeof *outputs);

    for (size_t i = 0; i < input_count; i++) {
        char *path = path_of(folder, "in", i);
        contents[i] = read_value(path, &inputs[i]);
        free(path);
    }
    check(folder,
          plait_session_run(session, NULL, NULL, inputs, input_count, NULL, outputs, output_count));
    for (size_t i = 0; i < output_count; i++) {
        char *path = path_of(folder, "out", i);
        write_value(path, outputs[i]);
        free(path);
        plait_value_release(outputs[i]);
    }

    for (size_t i = 0; i < input_count; i++) {
        plait_value_release(inputs[i]);
        free(contents[i]);
    }
    free(outputs);
    free(inputs);
    free(contents);
}

int main(int argc, char **argv) {
    if (argc < 3) errx(1, "usage: run_model MODEL DIR...");
    plait_session *session;
    check("cannot open the model", plait_session_open(argv[1], NULL, &session));
    for (int i = 2; i < argc; i++) run(session, argv[i]);
    plait_session_release(session);
    return 0;
}
