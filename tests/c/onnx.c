#include "onnx.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void append(fields *to, const void *data, size_t size) {
    CHECK(size <= sizeof to->data - to->size);
    memcpy(to->data + to->size, data, size);
    to->size += size;
}

static void append_varint(fields *to, size_t n) {
    for (; n > 0x7f; n >>= 7) append(to, &(unsigned char){n | 0x80}, 1);
    append(to, &(unsigned char){n}, 1);
}

static fields number(size_t field, size_t n) {
    fields encoded = {.size = 0};
    append_varint(&encoded, field << 3);
    append_varint(&encoded, n);
    return encoded;
}

static fields blob(size_t field, const void *data, size_t size) {
    fields encoded = {.size = 0};
    append_varint(&encoded, field << 3 | 2);
    append_varint(&encoded, size);
    append(&encoded, data, size);
    return encoded;
}

static fields text(size_t field, const char *s) { return blob(field, s, strlen(s)); }

static fields nested(size_t field, fields inner) { return blob(field, inner.data, inner.size); }

fields join(const fields *parts, size_t count) {
    fields joined = {.size = 0};
    for (size_t i = 0; i < count; i++) append(&joined, parts[i].data, parts[i].size);
    return joined;
}

/* The numbers below are those of the fields in onnx.proto. */

static fields axis(const char *size) {
    return nested(1, isdigit(*size) ? number(1, (size_t)atoi(size)) : text(2, size));
}

static fields matrix(const char *rows, const char *columns) {
    return nested(2, JOIN(axis(rows), axis(columns)));
}

static fields value_info(const char *name, fields shape) {
    return JOIN(text(1, name), nested(2, nested(1, JOIN(number(1, PLAIT_FLOAT32), shape))));
}

fields graph_input(const char *name, const char *rows, const char *columns) {
    return nested(11, value_info(name, matrix(rows, columns)));
}

fields graph_output(const char *name, const char *rows, const char *columns) {
    return nested(12, value_info(name, matrix(rows, columns)));
}

fields graph_input_of_any_shape(const char *name) {
    return nested(11, value_info(name, (fields){.size = 0}));
}

fields graph_node(const char *op, const char *a, const char *b, const char *result) {
    return nested(1, JOIN(text(1, a), text(1, b), text(2, result), text(3, result), text(4, op)));
}

fields graph_external_weight(const char *name, int rows, int columns, const char *file) {
    fields location = nested(13, JOIN(text(1, "location"), text(2, file)));
    return nested(5, JOIN(number(1, (size_t)rows), number(1, (size_t)columns),
                          number(2, PLAIT_FLOAT32), text(8, name), location, number(14, 1)));
}

fields model_of(fields graph) {
    fields ir_version = number(1, 8), opset = nested(8, number(2, 17));
    return JOIN(ir_version, nested(7, graph), opset);
}

plait_session *open_graph(fields graph) {
    fields model = model_of(graph);
    plait_session *session;
    OK(plait_session_open_bytes(model.data, model.size, NULL, &session));
    return session;
}

plait_session *open_arithmetic(void) {
    return open_graph(JOIN(graph_input("a", "n", "2"), graph_input("b", "n", "2"),
                           graph_node("Add", "a", "b", "sum"),
                           graph_node("Mul", "a", "b", "product"), graph_output("sum", "n", "2"),
                           graph_output("product", "n", "2")));
}
