/* Just enough of ONNX's encoding to spell small models in tests. */
#ifndef ONNX_H
#define ONNX_H

#include "check.h"

/* Fields of a protobuf message, which are concatenated to make a longer one. */
typedef struct {
    unsigned char data[512];
    size_t size;
} fields;

#define JOIN(...) join((fields[]){__VA_ARGS__}, COUNT(((fields[]){__VA_ARGS__})))
fields join(const fields *parts, size_t count);

/* Parts of a graph. Tensors are float32 matrices, and a size is a number, a name, or "". */
fields graph_input(const char *name, const char *rows, const char *columns);
fields graph_output(const char *name, const char *rows, const char *columns);
fields graph_input_of_any_shape(const char *name);
fields graph_node(const char *op, const char *a, const char *b, const char *result);
fields graph_external_weight(const char *name, int rows, int columns, const char *file);

fields model_of(fields graph);
plait_session *open_graph(fields graph);

/* Opens sum = a + b and product = a * b, all of shape [n, 2]. */
plait_session *open_arithmetic(void);

#endif /* ONNX_H */
