#include "gate.h"

#include <string.h>
#include <unistd.h>

int arrivals, departures;
static int passing; /* a bit for each ticket */

void let_pass(int ticket) { __atomic_or_fetch(&passing, 1 << ticket, __ATOMIC_SEQ_CST); }

void let_all_pass(void) { __atomic_store_n(&passing, -1, __ATOMIC_SEQ_CST); }

static plait_status *await_turn(plait_context *context, int ticket) {
    if (ticket < 0) return plait_status_create(PLAIT_RUN_FAILED, REFUSAL);
    plait_status *stop = NULL;
    while (!(count_of(&passing) >> ticket & 1) && !(stop = plait_context_check_stop(context))) {
        usleep(200);
    }
    return stop;
}

static plait_status *pass(void *unused, plait_context *context) {
    (void)unused;
    plait_tensor ticket = {.struct_size = sizeof ticket}, value = ticket;
    OK(plait_context_input(context, 0, &ticket));
    OK(plait_context_input(context, 1, &value));
    count_up(&arrivals);
    plait_status *status = await_turn(context, (int)*(const float *)ticket.data);
    void *data;
    if (!status) {
        status = plait_context_output(context, 0, value.type, value.shape, value.rank, &data);
    }
    if (!status) memcpy(data, value.data, value.bytes);
    count_up(&departures);
    return status;
}

const plait_operator gate = {
    .struct_size = sizeof gate,
    .domain = DOMAIN,
    .name = "Gate",
    .output_types = (const plait_type[]){PLAIT_FLOAT32},
    .output_type_count = 1,
    .compute = pass,
};

fields gated_graph(void) {
    return JOIN(graph_input("x", "1", "1"), graph_call(DOMAIN ".Gate", "x,x", "y", NO_ATTRIBUTES),
                graph_output("y", "1", "1"));
}

plait_session *open_gated(void) { return open_graph_with(options_for(&gate), gated_graph()); }

plait_session *open_recurrence(void) {
    return open_graph_with(
        options_for(&gate),
        JOIN(graph_input("x", "n", "1"), graph_input("h", "n", "1"),
             graph_node("Add", "h", "h", "twice"), graph_node("Add", "twice", "x", "next"),
             graph_call(DOMAIN ".Gate", "x,next", "y", NO_ATTRIBUTES), graph_output("y", "n", "1"),
             graph_output("next", "n", "1")));
}

plait_state *new_recurrent_state(plait_session *session) {
    plait_state *state;
    OK(plait_state_create(session, NAMES("next"), NAMES("h"), 1, &state));
    return state;
}
