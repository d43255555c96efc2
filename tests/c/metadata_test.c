/* What a file says about its model. */
#include <string.h>

#include "onnx.h"

static plait_metadata metadata_of(const plait_session *session) {
    plait_metadata metadata = {.struct_size = sizeof metadata};
    OK(plait_session_metadata(session, &metadata));
    return metadata;
}

static void write_described_model(void) {
    fields graph = JOIN(graph_about("main", "Doubles."), graph_input("a", "n", "2"),
                        graph_node("Add", "a", "a", "sum"), graph_output("sum", "n", "2"));
    fields model = JOIN(model_of(graph), model_about("loom", "com.acme", 3, "A model."),
                        model_property("table", "a\0b", 3), model_property("empty", "", 0));
    write_file("model.onnx", model.data, model.size);
}

static void check_described_model(const char *path) {
    plait_session *session;
    OK(plait_session_open(path, NULL, &session));
    plait_metadata m = metadata_of(session);
    CHECK(strcmp(m.producer, "loom") == 0 && strcmp(m.domain, "com.acme") == 0 && m.version == 3);
    CHECK(strcmp(m.graph_name, "main") == 0 && strcmp(m.graph_description, "Doubles.") == 0);
    CHECK(strcmp(m.description, "A model.") == 0 && m.custom_count == 2);
    CHECK(strcmp(m.custom_keys[0], "empty") == 0 && strcmp(m.custom_keys[1], "table") == 0);
    CHECK(m.custom_values[0].bytes == 0 && m.custom_values[0].data[0] == 0);
    CHECK(m.custom_values[1].bytes == 3 && memcmp(m.custom_values[1].data, "a\0b", 4) == 0);
    CHECK(metadata_of(session).custom_keys == m.custom_keys);
}

TEST(metadata_is_that_of_the_file_with_its_keys_sorted) {
    write_described_model();
    check_described_model("model.onnx");
}

TEST(conversion_keeps_metadata) {
    write_described_model();
    OK(plait_convert("model.onnx", "model.plait", NULL, true));
    check_described_model("model.plait");
}

TEST(what_a_file_does_not_say_is_empty) {
    plait_metadata m = metadata_of(open_arithmetic());
    CHECK(!*m.producer && !*m.graph_name && !*m.domain && !*m.description);
    CHECK(!*m.graph_description && m.version == 0 && m.custom_count == 0);
}

TEST(metadata_needs_a_session_and_a_struct_with_its_size) {
    plait_metadata unsized = {0}, sized = {.struct_size = sizeof sized};
    INVALID(plait_session_metadata(NULL, &sized), "session");
    INVALID(plait_session_metadata(open_arithmetic(), NULL), "metadata");
    INVALID(plait_session_metadata(open_arithmetic(), &unsized), "struct_size");
}
