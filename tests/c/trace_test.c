#include <string.h>

#include "digits.h"
#include "gate.h"

static plait_session *open_traced(const char *prefix) {
    plait_options *options = options_for(&gate);
    OK(plait_options_set(options, "trace_prefix", prefix));
    plait_session *session = open_graph_with(options, gated_graph());
    plait_value *x = wrap_number(0), *y = NULL;
    let_all_pass();
    OK(plait_session_run(session, NULL, NULL, &x, 1, NULL, &y, 1));
    return session;
}

static bool holds(bytes file, const char *text) {
    return memmem(file.data, file.size, text, strlen(text));
}

TEST(a_trace_is_written_once_and_its_path_lasts) {
    plait_session *session = open_traced("gated");
    const char *path, *second;
    INVALID(plait_session_end_trace(session, NULL), "path is NULL");
    OK(plait_session_end_trace(session, &path));
    OK(plait_session_end_trace(session, &second));
    for (int i = 0; i < 200; i++) plait_session_release(open_digits()); /* The collector runs. */
    CHECK(strncmp(path, "gated_", 6) == 0 && strcmp(strrchr(path, '.'), ".json") == 0);
    CHECK(strcmp(second, "") == 0);
    bytes trace = read_file(path);
    CHECK(holds(trace, "\"ph\"") && holds(trace, DOMAIN ".Gate"));
}

TEST(without_a_prefix_there_is_no_trace) {
    const char *path;
    OK(plait_session_end_trace(open_traced(""), &path));
    CHECK(strcmp(path, "") == 0);
}

TEST(a_trace_that_cannot_be_written_is_named) {
    const char *path = NULL;
    FAILS(plait_session_end_trace(open_traced("missing/gated"), &path), PLAIT_FILE_ERROR,
          "missing/gated");
    CHECK(!path);
}
