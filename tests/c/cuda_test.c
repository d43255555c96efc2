/* The interface for devices, beside a caller that uses the driver itself. That is the one which
 * PLAIT_CUDA_DRIVER names, or else the machine's own. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "onnx.h"

typedef void (*any_function)(void);

static any_function find(const char *name) {
    const char *path = getenv("PLAIT_CUDA_DRIVER");
    void *library = dlopen(path ? path : "libcuda.so.1", RTLD_NOW);
    CHECK(library);
    any_function function;
    *(void **)&function = dlsym(library, name);
    CHECK(function);
    return function;
}

#define CU(name, parameters, ...) CHECK(((int(*) parameters)find(#name))(__VA_ARGS__) == 0)

static const float a[] = {1, 2, 3, 4}, b[] = {10, 20, 30, 40};
static const float sum[] = {11, 22, 33, 44}, product[] = {10, 40, 90, 160};
static const int64_t shape[] = {2, 2};

static void enter_context(void) {
    void *context;
    CU(cuInit, (unsigned), 0);
    CU(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
    CU(cuCtxPushCurrent_v2, (void *), context);
}

static char *allocate(size_t size) {
    char *memory;
    CU(cuMemAlloc_v2, (char **, size_t), &memory, size);
    return memory;
}

static plait_value *wrap_on_gpu(void *memory) {
    plait_value *value;
    OK(plait_value_wrap_device("cuda", PLAIT_FLOAT32, shape, 2, memory, sizeof a, &value));
    return value;
}

static plait_value *copy_to(const char *device, const plait_value *value) {
    plait_value *copy;
    OK(plait_value_copy(value, device, &copy));
    return copy;
}

static void check_holds(const plait_value *value, const char *device, const float *want) {
    CHECK(strcmp(describe(value).device, device) == 0);
    CHECK(memcmp(describe(copy_to("cpu", value)).data, want, sizeof a) == 0);
}

static fields arithmetic(void) {
    return JOIN(graph_input("a", "n", "2"), graph_input("b", "n", "2"),
                graph_node("Add", "a", "b", "sum"), graph_node("Mul", "a", "b", "product"),
                graph_output("sum", "n", "2"), graph_output("product", "n", "2"));
}

static plait_session *open_on(const char *device) {
    return open_graph_with(options_with("device", device), arithmetic());
}

TEST(a_session_tells_its_device_and_why_it_is_not_on_another) {
    const char *device, *fallback;
    OK(plait_session_device(open_on("cuda"), &device, &fallback));
    CHECK(strcmp(device, "cuda:0") == 0 && strcmp(fallback, "") == 0);
    OK(plait_session_device(open_on("cuda:99,cpu"), &device, &fallback));
    CHECK(strcmp(device, "cpu") == 0 && strstr(fallback, "there is no cuda:99"));
    OK(plait_session_device(open_arithmetic(), &device, NULL));
    INVALID(plait_session_device(open_arithmetic(), NULL, NULL), "device is NULL");

    OK(plait_device_check("cuda:0"));
    OK(plait_device_check("cpu"));
    FAILS(plait_device_check("cuda:99"), PLAIT_DEVICE_ERROR, "there is no cuda:99");
    INVALID(plait_device_check("gpu"), "unknown device \"gpu\"");
    INVALID(plait_options_set(options_with("device", "cuda"), "precision", "int8"), "\"tf32\"");
}

TEST(each_value_of_a_run_may_lie_on_either_side) {
    enter_context();
    plait_session *session = open_on("cuda");
    plait_run_options *on_gpu = new_run_options();
    OK(plait_run_options_set(on_gpu, "output_device", "cuda"));
    for (int sides = 0; sides < 8; sides++) {
        for (int run = 0; run < 3; run++) { /* each with other addresses */
            plait_value *x = copy_to(sides & 1 ? "cuda" : "cpu", wrap_floats(a, 2, 2));
            plait_value *outputs[] = {sides & 2 ? wrap_on_gpu(allocate(sizeof a)) : NULL, NULL};
            OK(plait_session_run(session, sides & 4 ? on_gpu : NULL, NULL,
                                 VALUES(x, wrap_floats(b, 2, 2)), 2, NULL, outputs, 2));
            check_holds(outputs[0], sides & 6 ? "cuda:0" : "cpu", sum);
            check_holds(outputs[1], sides & 4 ? "cuda:0" : "cpu", product);
        }
    }
}

TEST(an_output_on_the_device_outlives_its_session) {
    plait_session *session = open_on("cuda");
    plait_run_options *on_gpu = new_run_options();
    OK(plait_run_options_set(on_gpu, "output_device", "cuda"));
    plait_value *output = NULL;
    OK(plait_session_run(session, on_gpu, NULL, VALUES(wrap_floats(a, 2, 2), wrap_floats(b, 2, 2)),
                         2, NAMES("a"), &output, 1));
    plait_session_release(session);
    check_holds(copy_to("cuda", output), "cuda:0", a);
    plait_value_release(output);
}

TEST(a_run_waits_for_the_callers_stream) {
    enter_context();
    void *stream;
    float *pinned;
    CU(cuStreamCreate, (void **, unsigned), &stream, 1);
    CU(cuMemHostAlloc, (float **, size_t, unsigned), &pinned, sizeof a, 3);
    char *memory = allocate(sizeof a);
    plait_session *session = open_on("cuda");
    plait_run_options *options = new_run_options();
    OK(plait_run_options_set_stream(options, stream));
    plait_value *inputs[] = {wrap_on_gpu(memory), copy_to("cuda", wrap_floats(b, 2, 2))};
    plait_value *outputs[] = {wrap_on_gpu(allocate(sizeof a)), wrap_on_gpu(allocate(sizeof a))};
    for (int run = 0; run < 4; run++) { /* The later ones are replays. */
        memcpy(pinned, run % 2 ? b : a, sizeof a);
        CU(cuMemcpyHtoDAsync_v2, (void *, void *, size_t, void *), memory, pinned, sizeof a, stream);
        OK(plait_session_run(session, options, NULL, inputs, 2, NULL, outputs, 2));
        check_holds(outputs[0], "cuda:0", run % 2 ? (const float[]){20, 40, 60, 80} : sum);
    }
}

TEST(memory_that_is_not_the_devices_is_refused) {
    enter_context();
    plait_value *value;
    void *host = describe(copy_to("cpu", wrap_floats(a, 2, 2))).data;
    INVALID(plait_value_wrap_device("cuda", PLAIT_FLOAT32, shape, 2, host, sizeof a, &value),
            "only 0 of the 16 bytes");
    char *memory = allocate(64);
    INVALID(plait_value_wrap_device("cuda", PLAIT_FLOAT32, shape, 2, memory + 4, sizeof a, &value),
            "not aligned to 16 bytes");
    const int64_t huge = (int64_t)1 << 44;
    INVALID(plait_value_wrap_device("cuda", PLAIT_UINT8, &huge, 1, memory, huge, &value),
            "are a GPU's memory");
    INVALID(plait_value_wrap_device("cuda", PLAIT_STRING, NULL, 0, memory, 16, &value),
            "only on the host");
}

TEST(a_value_on_a_device_is_refused_where_the_host_would_read_it) {
    plait_value *x = copy_to("cuda", wrap_floats(a, 2, 2)), *outputs[] = {NULL, NULL};
    INVALID(plait_session_run(open_arithmetic(), NULL, NULL, VALUES(x, x), 2, NULL, outputs, 2),
            "input \"a\" is on cuda:0, but the session runs on cpu");
    INVALID(plait_value_compose("seq(tensor(float))", &x, 1, outputs), "item 0", "on cuda:0");
}
