/* Just enough of ONNX's encoding to spell small models in tests. */
#ifndef ONNX_H
#define ONNX_H

#include "check.h"

/* Fields of a protobuf message, which are concatenated to make a longer one. */
typedef struct {
    unsigned char data[1024];
    size_t size;
} fields;

#define JOIN(...) join((fields[]){__VA_ARGS__}, COUNT(((fields[]){__VA_ARGS__})))
fields join(const fields *parts, size_t count);

/* Parts of a graph. Tensors are float32 matrices, and a size is a number, a name, or "". */
fields graph_input(const char *name, const char *rows, const char *columns);
fields graph_output(const char *name, const char *rows, const char *columns);
fields graph_node(const char *op, const char *a, const char *b, const char *result);
fields graph_external_weight(const char *name, int rows, int columns, const char *file);

/* These declare no shape. */
fields graph_input_of_type(const char *name, plait_type type);
fields graph_output_of_type(const char *name, plait_type type);

/* Whole types, which declare no shape, and ports of them. */
fields tensor_type(plait_type type);
fields sequence_type(fields item);
fields map_type(plait_type key, fields value);
fields optional_type(fields item);
fields graph_input_as(const char *name, fields type);
fields graph_output_as(const char *name, fields type);

/* Any node, named for its first output. Its inputs and outputs are each listed with commas between
 * them. An operator whose name begins with DOMAIN and a dot is in that domain. */
#define DOMAIN "com.example"
fields graph_call(const char *op, const char *inputs, const char *outputs, fields attributes);

#define NO_ATTRIBUTES ((fields){.size = 0})
fields attribute_int(const char *name, size_t value);
fields attribute_float(const char *name, float value);
fields attribute_text(const char *name, const char *value);
fields attribute_ints(const char *name, size_t first, size_t second);
fields attribute_floats(const char *name, float first, float second);
fields attribute_texts(const char *name, const char *first, const char *second);
fields attribute_matrix(const char *name, plait_type type, size_t rows, size_t columns,
                        const void *data, size_t size);
fields attribute_graph(const char *name, fields graph);

/* Metadata: a part of a graph, and parts to join to a model. */
fields graph_about(const char *name, const char *description);
fields model_about(const char *producer, const char *domain, size_t version,
                   const char *description);
fields model_property(const char *key, const char *value, size_t size);

fields model_of(fields graph);

/* Writes a model whose output y is its input x, of shape [n, 1], plus so many ones, a node for each. */
void write_chain(const char *path, int length);

/* Writes a model whose output y is its input x, of shape [n, size], times the identity, and beside it
 * the file "weights". */
void write_product(const char *path, int size);

plait_session *open_graph(fields graph);
plait_session *open_graph_with(const plait_options *options, fields graph);

/* Returns options with a custom operator. */
plait_options *options_for(const plait_operator *op);

/* A Loop that adds x, of shape [1, 1], to itself `trips` times. */
fields loop_graph(void);

/* Opens sum = a + b and product = a * b, all of shape [n, 2]. */
plait_session *open_arithmetic(void);

#endif /* ONNX_H */
