/* Entries, variables and quantized ports, on the model that tests/python/account.py describes. */
#include <string.h>

#include "check.h"
#include "digits.h"

static plait_session *open_account(void) {
    plait_session *session;
    OK(plait_session_open(DATA "/account.tflite", NULL, &session));
    return session;
}

static plait_session *entry_of(plait_session *session, const char *name) {
    plait_session *entry;
    OK(plait_session_entry(session, name, &entry));
    return entry;
}

/* Adds 5 - 2, and returns the total. */
static float deposit(plait_session *add, const plait_run_options *run_options) {
    plait_value *outputs[2] = {NULL};
    OK(plait_session_run(add, run_options, NULL, VALUES(wrap_number(5), wrap_number(2)), 2, NULL,
                         outputs, 2));
    CHECK(number_in(outputs[0]) == 3);
    return number_in(outputs[1]);
}

static float read_total(plait_session *read, const plait_run_options *run_options) {
    plait_value *halves = NULL;
    OK(plait_session_run(read, run_options, NULL, NULL, 0, NULL, &halves, 1));
    plait_port port = {.struct_size = sizeof port};
    OK(plait_session_output(read, 0, &port));
    CHECK(port.scale_count == 1);
    return (float)(*(int8_t *)describe(halves).data - port.zero_points[0]) * port.scales[0];
}

TEST(entries_are_listed_in_the_order_of_the_file) {
    const char *const *names;
    size_t count;
    OK(plait_session_entry_names(open_account(), &names, &count));
    CHECK(count == 3 && strcmp(names[0], "add") == 0 && strcmp(names[2], "decode") == 0);
    OK(plait_session_entry_names(open_digits(), &names, &count));
    CHECK(count == 0);
}

TEST(entries_share_variables_through_a_state_and_outlive_their_session) {
    plait_session *session = open_account();
    plait_session *add = entry_of(session, "add"), *read = entry_of(add, "read");
    plait_state *state;
    OK(plait_state_create(session, NULL, NULL, 0, &state));
    plait_session_release(session);

    plait_run_options *carrying = run_options_with(state);
    for (int run = 1; run <= 3; run++) {
        CHECK(deposit(add, carrying) == 10 + 3 * run && deposit(add, NULL) == 13);
    }
    plait_session_release(add);
    CHECK(read_total(read, carrying) == 19 && read_total(read, NULL) == 10);
    OK(plait_state_reset(state));
    CHECK(read_total(read, carrying) == 10);
    plait_session_release(read);
    plait_state_release(state);
}

TEST(a_session_outlives_its_entries) {
    plait_session *session = open_account();
    for (int i = 0; i < 2; i++) {
        plait_session *add = entry_of(session, "add");
        CHECK(deposit(add, NULL) == 13);
        plait_session_release(add);
    }
}

TEST(a_port_gives_its_quantization_to_a_program_that_has_room_for_it) {
    plait_session *decode = entry_of(open_account(), "decode");
    plait_port port = {.struct_size = sizeof port};
    OK(plait_session_input(decode, 0, &port));
    CHECK(port.scale_count == 2 && port.quantized_axis == 1);
    CHECK(port.scales[0] == 0.25f && port.scales[1] == 4);
    CHECK(port.zero_points[0] == 1 && port.zero_points[1] == -2);
    OK(plait_session_output(decode, 0, &port));
    CHECK(port.scale_count == 0);

    plait_port earlier = {.struct_size = offsetof(plait_port, scale_count), .scale_count = 42};
    OK(plait_session_input(decode, 0, &earlier));
    CHECK(strcmp(earlier.type_name, "tensor(int8)") == 0 && earlier.scale_count == 42);
}

TEST(a_wrong_argument_is_named) {
    plait_session *session = open_account(), *entry = NULL;
    const char *const *names = NULL;
    size_t count = 42;
    INVALID(plait_session_entry(session, "sum", &entry), "unknown entry \"sum\"", "\"decode\"");
    INVALID(plait_session_entry(session, NULL, &entry), "name is NULL");
    INVALID(plait_session_entry(session, "add", NULL), "entry is NULL");
    INVALID(plait_session_entry(NULL, "add", &entry), "session handle is NULL");
    INVALID(plait_session_entry_names(session, NULL, &count), "names is NULL");
    INVALID(plait_session_entry_names(session, &names, NULL), "count is NULL");
    CHECK(!entry && !names && count == 42);
}
