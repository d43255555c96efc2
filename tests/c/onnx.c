#include "onnx.h"

#include <ctype.h>
#include <stdio.h>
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

static fields real(size_t field, float x) {
    fields encoded = {.size = 0};
    append_varint(&encoded, field << 3 | 5);
    append(&encoded, &x, sizeof x);
    return encoded;
}

static fields text(size_t field, const char *s) { return blob(field, s, strlen(s)); }

static fields nested(size_t field, fields inner) { return blob(field, inner.data, inner.size); }

fields join(const fields *parts, size_t count) {
    fields joined = {.size = 0};
    for (size_t i = 0; i < count; i++) append(&joined, parts[i].data, parts[i].size);
    return joined;
}

static fields texts(size_t field, const char *list) {
    size_t length = strcspn(list, ",");
    fields first = blob(field, list, length);
    return list[length] ? JOIN(first, texts(field, list + length + 1)) : first;
}

/* The numbers below are those of the fields in onnx.proto. */

static fields axis(const char *size) {
    return nested(1, isdigit(*size) ? number(1, (size_t)atoi(size)) : text(2, size));
}

static fields matrix(const char *rows, const char *columns) {
    return nested(1, JOIN(number(1, PLAIT_FLOAT32), nested(2, JOIN(axis(rows), axis(columns)))));
}

fields tensor_type(plait_type type) { return nested(1, number(1, (size_t)type)); }

fields sequence_type(fields item) { return nested(4, nested(1, item)); }

fields map_type(plait_type key, fields value) {
    return nested(5, JOIN(number(1, (size_t)key), nested(2, value)));
}

fields optional_type(fields item) { return nested(9, nested(1, item)); }

fields graph_input_as(const char *name, fields type) {
    return nested(11, JOIN(text(1, name), nested(2, type)));
}

fields graph_output_as(const char *name, fields type) {
    return nested(12, JOIN(text(1, name), nested(2, type)));
}

fields graph_input(const char *name, const char *rows, const char *columns) {
    return graph_input_as(name, matrix(rows, columns));
}

fields graph_output(const char *name, const char *rows, const char *columns) {
    return graph_output_as(name, matrix(rows, columns));
}

fields graph_input_of_type(const char *name, plait_type type) {
    return graph_input_as(name, tensor_type(type));
}

fields graph_output_of_type(const char *name, plait_type type) {
    return graph_output_as(name, tensor_type(type));
}

fields graph_node(const char *op, const char *a, const char *b, const char *result) {
    return nested(1, JOIN(text(1, a), text(1, b), text(2, result), text(3, result), text(4, op)));
}

fields graph_call(const char *op, const char *inputs, const char *outputs, fields attributes) {
    bool custom = strncmp(op, DOMAIN ".", sizeof DOMAIN) == 0;
    fields kind = custom ? JOIN(text(4, op + sizeof DOMAIN), text(7, DOMAIN)) : text(4, op);
    fields name = blob(3, outputs, strcspn(outputs, ","));
    return nested(1, JOIN(texts(1, inputs), texts(2, outputs), name, kind, attributes));
}

static fields attribute(const char *name, size_t kind, fields value) {
    return nested(5, JOIN(text(1, name), value, number(20, kind)));
}

fields attribute_float(const char *name, float value) { return attribute(name, 1, real(2, value)); }

fields attribute_int(const char *name, size_t value) {
    return attribute(name, 2, number(3, value));
}

fields attribute_text(const char *name, const char *value) {
    return attribute(name, 3, text(4, value));
}

fields attribute_matrix(const char *name, plait_type type, size_t rows, size_t columns,
                        const void *data, size_t size) {
    fields tensor =
        JOIN(number(1, rows), number(1, columns), number(2, (size_t)type), blob(9, data, size));
    return attribute(name, 4, nested(5, tensor));
}

fields attribute_graph(const char *name, fields graph) {
    return attribute(name, 5, nested(6, graph));
}

fields attribute_floats(const char *name, float first, float second) {
    return attribute(name, 6, JOIN(real(7, first), real(7, second)));
}

fields attribute_ints(const char *name, size_t first, size_t second) {
    return attribute(name, 7, JOIN(number(8, first), number(8, second)));
}

fields attribute_texts(const char *name, const char *first, const char *second) {
    return attribute(name, 8, JOIN(text(9, first), text(9, second)));
}

fields graph_external_weight(const char *name, int rows, int columns, const char *file) {
    fields location = nested(13, JOIN(text(1, "location"), text(2, file)));
    return nested(5, JOIN(number(1, (size_t)rows), number(1, (size_t)columns),
                          number(2, PLAIT_FLOAT32), text(8, name), location, number(14, 1)));
}

fields graph_about(const char *name, const char *description) {
    return JOIN(text(2, name), text(10, description));
}

fields model_about(const char *producer, const char *domain, size_t version,
                   const char *description) {
    return JOIN(text(2, producer), text(4, domain), number(5, version), text(6, description));
}

fields model_property(const char *key, const char *value, size_t size) {
    return nested(14, JOIN(text(1, key), blob(2, value, size)));
}

static fields versions(void) {
    fields ir_version = number(1, 8), opset = nested(8, number(2, 17));
    return JOIN(ir_version, opset, nested(8, JOIN(text(1, DOMAIN), number(2, 1))));
}

fields model_of(fields graph) { return JOIN(versions(), nested(7, graph)); }

static void put(FILE *file, fields part) {
    CHECK(fwrite(part.data, 1, part.size, file) == part.size);
}

void write_chain(const char *path, int length) {
    char *graph, from[16] = "x", to[16];
    size_t size;
    FILE *file = open_memstream(&graph, &size);
    CHECK(file);
    put(file, JOIN(graph_input("x", "n", "1"), graph_output("y", "n", "1"),
                   graph_call("Constant", "", "one", attribute_float("value_float", 1))));
    for (int i = 1; i <= length; i++, strcpy(from, to)) {
        snprintf(to, sizeof to, i < length ? "x%d" : "y", i);
        put(file, graph_node("Add", from, "one", to));
    }
    CHECK(fclose(file) == 0 && (file = fopen(path, "wb")));
    fields head = versions();
    append_varint(&head, 7 << 3 | 2);
    append_varint(&head, size);
    put(file, head);
    CHECK(fwrite(graph, 1, size, file) == size && fclose(file) == 0);
    free(graph);
}

void write_product(const char *path, int size) {
    char columns[16];
    snprintf(columns, sizeof columns, "%d", size);
    fields model = model_of(JOIN(graph_input("x", "n", columns), graph_output("y", "n", columns),
                                 graph_external_weight("w", size, size, "weights"),
                                 graph_node("MatMul", "x", "w", "y")));
    write_file(path, model.data, model.size);
    FILE *file = fopen("weights", "wb");
    CHECK(file);
    for (int i = 0; i < size * size; i++) fwrite(&(float){i % (size + 1) == 0}, sizeof(float), 1, file);
    CHECK(fclose(file) == 0);
}

plait_session *open_graph(fields graph) { return open_graph_with(NULL, graph); }

plait_session *open_graph_with(const plait_options *options, fields graph) {
    fields model = model_of(graph);
    plait_session *session;
    OK(plait_session_open_bytes(model.data, model.size, options, &session));
    return session;
}

plait_options *options_for(const plait_operator *op) {
    plait_options *options = options_with("threads", "2");
    OK(plait_options_add_operator(options, op));
    return options;
}

fields loop_graph(void) {
    fields body = JOIN(graph_input_of_type("i", PLAIT_INT64), graph_input_of_type("go", PLAIT_BOOL),
                       graph_input("sum", "1", "1"), graph_node("Add", "sum", "x", "more"),
                       graph_call("Identity", "go", "again", NO_ATTRIBUTES),
                       graph_output_of_type("again", PLAIT_BOOL), graph_output("more", "1", "1"));
    return JOIN(graph_input_of_type("trips", PLAIT_INT64), graph_input("x", "1", "1"),
                graph_call("Loop", "trips,,x", "y", attribute_graph("body", body)),
                graph_output("y", "1", "1"));
}

plait_session *open_arithmetic(void) {
    return open_graph(JOIN(graph_input("a", "n", "2"), graph_input("b", "n", "2"),
                           graph_node("Add", "a", "b", "sum"),
                           graph_node("Mul", "a", "b", "product"), graph_output("sum", "n", "2"),
                           graph_output("product", "n", "2")));
}
