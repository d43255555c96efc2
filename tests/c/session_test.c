#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "digits.h"
#include "onnx.h"

TEST(the_version_is_the_projects) { CHECK(strcmp(plait_version(), VERSION) == 0); }

TEST(a_file_is_recognised_by_its_content) {
    bytes model = read_file(DIGITS_MODEL);
    write_file("modèle.onnx", model.data, model.size);
    plait_session *session;
    OK(plait_session_open("modèle.onnx", NULL, &session));
    classify(session, 0, 10);
}

TEST(a_converted_model_gives_the_same_results) {
    for (int prepared = 0; prepared < 2; prepared++) {
        plait_session *session;
        OK(plait_convert(DIGITS_MODEL, "digits.plait", NULL, prepared));
        OK(plait_session_open("digits.plait", NULL, &session));
        classify(session, 0, 10);
    }
    INVALID(plait_convert(NULL, "digits.plait", NULL, true), "source is NULL");
    INVALID(plait_convert(DIGITS_MODEL, NULL, NULL, true), "destination is NULL");
    FAILS(plait_convert("missing.ort", "digits.plait", NULL, true), PLAIT_FILE_ERROR, "missing.ort");
}

TEST(the_parts_of_a_split_model_give_its_results) {
    const int64_t sizes[] = {8, 8};
    OK(plait_split(DIGITS_MODEL, "parts", 2, "weights", NAMES("batch"), sizes, 1, NULL, true));
    plait_value *values[3] = {wrap_images(0, 10)};
    for (int i = 0; i < 2; i++) {
        plait_session *part;
        OK(plait_session_open(i ? "parts/stage-1-of-2.plait" : "parts/stage-0-of-2.plait", NULL, &part));
        OK(plait_session_run(part, NULL, NULL, &values[i], 1, NULL, &values[i + 1], 1));
    }
    check_probabilities(values[2], 0, 10);
    OK(plait_split(DIGITS_MODEL, "parts", 1, NULL, NULL, NULL, 0, NULL, false));
    INVALID(plait_split(DIGITS_MODEL, NULL, 2, NULL, NULL, NULL, 0, NULL, true), "folder is NULL");
    INVALID(plait_split(DIGITS_MODEL, "parts", SIZE_MAX, NULL, NULL, NULL, 0, NULL, true), "too few nodes");
    INVALID(plait_split(DIGITS_MODEL, "parts", 2, NULL, NULL, sizes, 1, NULL, true), "size_names is NULL");
    INVALID(plait_split(DIGITS_MODEL, "parts", 2, NULL, NAMES("batch"), NULL, 1, NULL, true), "sizes is NULL");
    INVALID(plait_split(DIGITS_MODEL, "parts", 2, NULL, NAMES("batch", "batch"), sizes, 2, NULL, true), "twice");
}

TEST(bytes_are_copied) {
    bytes model = read_file(DIGITS_MODEL);
    plait_session *session;
    OK(plait_session_open_bytes(model.data, model.size, NULL, &session));
    memset(model.data, 0xff, model.size);
    classify(session, 0, 10);
}

TEST(a_bad_file_is_refused_by_name) {
    bytes model = read_file(DIGITS_MODEL);
    fields onnx = model_of(JOIN(graph_input("x", "1", "1"), graph_output("x", "1", "1")));
    write_file("empty.ort", "", 0);
    write_file("cut.ort", model.data, model.size / 2);
    write_file("cut.onnx", onnx.data, onnx.size / 2);
    write_file("page.onnx", "<!DOCTYPE html><html></html>", 28);
    CHECK(mkdir("folder.ort", 0700) == 0);
    const struct {
        const char *path;
        plait_code code;
        const char *cause;
    } cases[] = {
        {"missing.ort", PLAIT_FILE_ERROR, "no such file"},
        {"folder.ort", PLAIT_FILE_ERROR, "directory"},
        {"empty.ort", PLAIT_INVALID_MODEL, "is empty"},
        {"cut.ort", PLAIT_INVALID_MODEL, "cut short"},
        {"cut.onnx", PLAIT_INVALID_MODEL, "cut short"},
        {"page.onnx", PLAIT_INVALID_MODEL, "not a"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        plait_session *session = NULL;
        FAILS(plait_session_open(cases[i].path, NULL, &session), cases[i].code, cases[i].path,
              cases[i].cause);
        CHECK(!session);
    }
}

TEST(bad_bytes_are_refused) {
    bytes model = read_file(DIGITS_MODEL);
    plait_session *session = NULL;
    FAILS(plait_session_open_bytes(NULL, 0, NULL, &session), PLAIT_INVALID_MODEL, "empty");
    FAILS(plait_session_open_bytes(model.data, 100, NULL, &session), PLAIT_INVALID_MODEL,
          "cut short");
    INVALID(plait_session_open_bytes(NULL, 8, NULL, &session), "model is NULL");
    INVALID(plait_session_open_bytes(model.data, SIZE_MAX, NULL, &session), "model has a length");
    CHECK(!session);
}

TEST(opening_needs_a_path_and_a_place_for_the_session) {
    plait_session *session;
    INVALID(plait_session_open(NULL, NULL, &session), "path is NULL");
    INVALID(plait_session_open(DIGITS_MODEL, NULL, NULL), "session is NULL");
    INVALID(plait_session_open_bytes("", 0, NULL, NULL), "session is NULL");
}

TEST(a_message_is_utf8_whatever_it_quotes) {
    plait_session *session;
    FAILS(plait_session_open("caf\xe9.ort", NULL, &session), PLAIT_FILE_ERROR, "caf\\xe9.ort");
}

TEST(missing_operators_are_listed_at_once) {
    fields model = model_of(JOIN(graph_input("x", "1", "1"), graph_node("Warp", "x", "x", "y"),
                                 graph_node("Weft", "y", "y", "z"), graph_output("z", "1", "1")));
    plait_session *session;
    FAILS(plait_session_open_bytes(model.data, model.size, NULL, &session), PLAIT_UNSUPPORTED,
          "Warp", "Weft");
}

TEST(a_name_that_c_would_cut_short_is_refused) {
    const fields graphs[] = {
        JOIN(graph_input("x@y", "n", "1"), graph_output("x@y", "n", "1")),
        JOIN(graph_input("x", "n@m", "1"), graph_output("x", "n@m", "1")),
    };
    for (size_t i = 0; i < COUNT(graphs); i++) {
        fields model = model_of(graphs[i]);
        for (size_t at = 1; at < model.size; at++) {
            if (model.data[at] == '@' && strchr("xn", model.data[at - 1])) model.data[at] = 0;
        }
        plait_session *session;
        FAILS(plait_session_open_bytes(model.data, model.size, NULL, &session), PLAIT_UNSUPPORTED,
              "\"x", "zero byte");
    }
}

TEST(options_may_be_released_after_opening) {
    plait_options *options = options_with("threads", "3");
    plait_session *session;
    OK(plait_session_open(DIGITS_MODEL, options, &session));
    plait_options_release(options);
    classify(session, 0, 10);
}

TEST(each_way_of_execution_gives_the_result) {
    const char *ways[] = {"auto", "serial", "parallel"};
    for (size_t i = 0; i < COUNT(ways); i++) {
        plait_session *session;
        OK(plait_session_open(DIGITS_MODEL, options_with("execution", ways[i]), &session));
        classify(session, 0, 10);
    }
}

TEST(a_bad_option_is_refused_and_changes_nothing) {
    plait_options *options = options_with("threads", "1");
    INVALID(plait_options_set(options, "treads", "2"), "unknown option \"treads\"");
    INVALID(plait_options_set(options, "threads", "two"), "\"threads\"", "\"two\"");
    INVALID(plait_options_set(options, "threads", "-1"), "\"threads\" is -1");
    INVALID(plait_options_set(options, "execution", "fast"), "\"fast\"", "parallel");
    INVALID(plait_options_set(options, "memory_limit", "1 GB"), "\"memory_limit\"", "\"1 GB\"");
    INVALID(plait_options_set(options, "memory_limit", "-1"), "\"memory_limit\"", "-1");
    INVALID(plait_options_set(options, NULL, "2"), "key is NULL");
    INVALID(plait_options_set(options, "threads", NULL), "value is NULL");
    INVALID(plait_options_create(NULL), "options is NULL");
    plait_session *session;
    OK(plait_session_open(DIGITS_MODEL, options, &session));
}

TEST(a_model_in_memory_finds_its_weights_in_weights_dir) {
    CHECK(mkdir("weights", 0700) == 0);
    write_file("weights/w.bin", (float[]){10, 20}, 2 * sizeof(float));
    fields model =
        model_of(JOIN(graph_input("x", "1", "2"), graph_external_weight("w", 1, 2, "w.bin"),
                      graph_node("Add", "x", "w", "y"), graph_output("y", "1", "2")));
    plait_session *session;
    OK(plait_session_open_bytes(model.data, model.size, options_with("weights_dir", "weights"),
                                &session));
    plait_value *x = wrap_floats((float[]){1, 2}, 1, 2), *y = NULL;
    OK(plait_session_run(session, NULL, NULL, &x, 1, NULL, &y, 1));
    CHECK(memcmp(describe(y).data, (float[]){11, 22}, 2 * sizeof(float)) == 0);
}

TEST(ports_are_described_as_declared) {
    plait_session *session = open_digits();
    size_t inputs, outputs;
    OK(plait_session_input_count(session, &inputs));
    OK(plait_session_output_count(session, &outputs));
    CHECK(inputs == 1 && outputs == 1);

    plait_port in = {.struct_size = sizeof in}, out = in;
    OK(plait_session_input(session, 0, &in));
    OK(plait_session_output(session, 0, &out));
    for (int i = 0; i < 200; i++) plait_session_release(open_digits()); /* The collector runs. */
    CHECK(strcmp(in.name, "pixels") == 0 && in.type == PLAIT_FLOAT32);
    CHECK(in.rank == 2 && in.shape[0] == -1 && in.shape[1] == 64);
    CHECK(strcmp(in.size_names[0], "batch") == 0 && strcmp(in.size_names[1], "") == 0);
    CHECK(strcmp(out.name, "probabilities") == 0 && out.rank == 2 && out.shape[1] == 10);
}

TEST(a_port_may_leave_its_sizes_or_its_rank_open) {
    plait_session *session =
        open_graph(JOIN(graph_input("a", "", "2"), graph_input_of_type("b", PLAIT_FLOAT32),
                        graph_node("Add", "a", "b", "sum"), graph_output("sum", "", "2")));
    plait_port port = {.struct_size = sizeof port};
    OK(plait_session_input(session, 0, &port));
    CHECK(port.shape[0] == -1 && strcmp(port.size_names[0], "") == 0);
    OK(plait_session_input(session, 1, &port));
    CHECK(port.rank == -1);
}

TEST(describing_checks_its_arguments) {
    plait_session *session = open_digits();
    plait_port port = {.struct_size = sizeof port}, unsized = {.struct_size = 0};
    INVALID(plait_session_input(session, 1, &port), "no input at index 1", "has 1");
    INVALID(plait_session_output(session, SIZE_MAX, &port), "no output at index");
    INVALID(plait_session_input(session, 0, &unsized), "port->struct_size is 0");
    INVALID(plait_session_output(session, 0, NULL), "port is NULL");
    INVALID(plait_session_input_count(session, NULL), "count is NULL");
    INVALID(plait_session_output_count(session, NULL), "count is NULL");
}
