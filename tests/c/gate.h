/* A custom operator that holds each run until the test lets it pass, and models that use it. */
#ifndef GATE_H
#define GATE_H

#include "onnx.h"

/* Gate(ticket, value) gives the value, once that ticket may pass. Tickets are 0 to 29. A negative
 * one fails, with REFUSAL. A run that is stopped leaves the gate. */
extern const plait_operator gate;
#define REFUSAL "the ticket is not valid"

/* How many runs have reached the gate, and how many have left it. */
extern int arrivals, departures;

void let_pass(int ticket);
void let_all_pass(void);

/* y = Gate(x, x), of shape [1, 1]. */
fields gated_graph(void);
plait_session *open_gated(void);

/* From x and h: twice = h + h, next = twice + x, and y = Gate(x, next). It gives y and next. */
plait_session *open_recurrence(void);

/* Returns a state that feeds next back to h. */
plait_state *new_recurrent_state(plait_session *session);

#endif /* GATE_H */
