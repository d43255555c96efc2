/* The usual run from Python, of a dict of dense arrays of numbers, in one call of the core. ctypes
 * would take several times as long as a small model does. Any other run is left to _request.py. */
#include "cpython.h"
#include "interrupt.h"

/* The items of the tuple that _direct.py gives. DTYPES has one for each plait_type. */
enum { NDARRAY, EMPTY, DTYPES, READ_VALUE, RAISE_ERROR };

/* What a run borrows from Python, and what it gets from the core. It is one block of memory. */
struct call {
    size_t input_count, name_count; /* that are borrowed so far */
    struct small_output *small;
    plait_value **outputs;
    plait_tensor *inputs;
    Py_buffer *buffers;
    PyObject **texts;   /* the inputs' names, and then the outputs' */
    const char **names; /* of those */
};

static struct call *new_call(size_t inputs, size_t outputs) {
    struct call *c =
        malloc(sizeof *c + outputs * (sizeof *c->small + sizeof *c->outputs) +
               inputs * (sizeof *c->inputs + sizeof *c->buffers) +
               (inputs + outputs) * (sizeof *c->texts + sizeof *c->names));
    if (!c) return NULL;
    c->input_count = c->name_count = 0;
    c->small = (void *)(c + 1);
    c->outputs = memset(c->small + outputs, 0, outputs * sizeof *c->outputs);
    c->inputs = (void *)(c->outputs + outputs);
    c->buffers = (void *)(c->inputs + inputs);
    c->texts = (void *)(c->buffers + inputs);
    c->names = (void *)(c->texts + inputs + outputs);
    return c;
}

static void end_call(struct call *c) {
    for (size_t i = 0; i < c->input_count; i++) PyBuffer_Release(&c->buffers[i]);
    for (size_t i = 0; i < c->name_count; i++) Py_DecRef(c->texts[i]);
    free(c);
}

static bool is_exactly(PyObject *object, PyObject *type) {
    PyObject *actual = PyObject_Type(object);
    Py_DecRef(actual);
    return actual == type;
}

/* Returns 0 unless the format is that of aligned numbers in the machine's byte order. */
static plait_type type_of(const char *format) {
    static const plait_type types[256] = {
        ['?'] = PLAIT_BOOL,    ['e'] = PLAIT_FLOAT16, ['f'] = PLAIT_FLOAT32, ['d'] = PLAIT_FLOAT64,
        ['b'] = PLAIT_INT8,    ['h'] = PLAIT_INT16,   ['i'] = PLAIT_INT32,   ['l'] = PLAIT_INT64,
        ['q'] = PLAIT_INT64,   ['B'] = PLAIT_UINT8,   ['H'] = PLAIT_UINT16,  ['I'] = PLAIT_UINT32,
        ['L'] = PLAIT_UINT64,  ['Q'] = PLAIT_UINT64,
    };
    return format[0] && !format[1] ? types[(unsigned char)format[0]] : 0;
}

/* These hold what they borrow, since another thread may change the dict or the list meanwhile. */
static bool borrow_name(struct call *c, PyObject *text) {
    ssize_t bytes;
    const char *name = text ? PyUnicode_AsUTF8AndSize(text, &bytes) : NULL;
    if (!name || strlen(name) != (size_t)bytes) return false;
    Py_IncRef(text);
    c->texts[c->name_count] = text;
    c->names[c->name_count++] = name;
    return true;
}

static bool borrow_array(struct call *c, PyObject *array, PyObject *ndarray) {
    Py_buffer *b = &c->buffers[c->input_count];
    if (!is_exactly(array, ndarray) || PyObject_GetBuffer(array, b, PyBUF_ND | PyBUF_FORMAT)) {
        return false;
    }
    plait_type type = type_of(b->format);
    c->inputs[c->input_count++] = (plait_tensor){
        .type = type, .rank = b->ndim, .shape = b->shape, .data = b->buf, .bytes = b->len};
    return type != 0;
}

static PyObject *copy_to_array(PyObject *python, const struct small_output *output) {
    PyObject *shape = PyTuple_New(output->rank);
    for (size_t axis = 0; shape && axis < output->rank; axis++) {
        PyObject *size = PyLong_FromLongLong(output->shape[axis]);
        if (!size || PyTuple_SetItem(shape, axis, size)) {
            Py_DecRef(shape);
            shape = NULL;
        }
    }
    if (!shape) return NULL;
    PyObject *dtype = PyTuple_GetItem(PyTuple_GetItem(python, DTYPES), output->type);
    PyObject *array =
        PyObject_CallFunctionObjArgs(PyTuple_GetItem(python, EMPTY), shape, dtype, NULL);
    Py_DecRef(shape);
    Py_buffer b;
    if (!array || PyObject_GetBuffer(array, &b, PyBUF_WRITABLE)) {
        Py_DecRef(array);
        return NULL;
    }
    memcpy(b.buf, output->data, b.len);
    PyBuffer_Release(&b);
    return array;
}

static PyObject *results_of(PyObject *python, const struct call *c, size_t count) {
    PyObject *results = PyList_New(count);
    for (size_t i = 0; i < count; i++) {
        PyObject *result = NULL;
        if (results && c->outputs[i]) {
            result = PyObject_CallFunction(PyTuple_GetItem(python, READ_VALUE), "K",
                                           (unsigned long long)c->outputs[i]);
        } else if (results) {
            result = copy_to_array(python, &c->small[i]);
        }
        if (result) {
            PyList_SetItem(results, i, result);
        } else {
            /* Ctrl-C may come before the value has its owner. If not, a second release is harmless. */
            plait_value_release(c->outputs[i]);
            Py_DecRef(results);
            results = NULL;
        }
    }
    return results;
}

/* run(session, run_options, names, count, feed), which _direct.py describes. */
static PyObject *run(PyObject *python, PyObject *const *arguments, ssize_t argument_count) {
    (void)argument_count;
    PyObject *none = &_Py_NoneStruct, *names = arguments[2], *feed = arguments[4];
    plait_session *session = PyLong_AsVoidPtr(arguments[0]);
    const plait_run_options *options = PyLong_AsVoidPtr(arguments[1]);
    if (!is_exactly(feed, &PyDict_Type) || (names != none && !is_exactly(names, &PyList_Type)) ||
        is_inherited(session) || is_inherited(options)) {
        Py_IncRef(none);
        return none;
    }
    size_t inputs = PyDict_Size(feed), named = names == none ? 0 : PyList_Size(names);
    size_t outputs = named ? named : (size_t)PyLong_AsSsize_t(arguments[3]);
    struct call *c = new_call(inputs, outputs);
    if (!c) return PyErr_NoMemory();

    bool usual = true;
    ssize_t position = 0;
    for (size_t i = 0; usual && i < inputs; i++) {
        PyObject *name, *array;
        usual = PyDict_Next(feed, &position, &name, &array) && borrow_name(c, name) &&
                borrow_array(c, array, PyTuple_GetItem(python, NDARRAY));
    }
    for (size_t i = 0; usual && i < named; i++) usual = borrow_name(c, PyList_GetItem(names, i));
    if (!usual) {
        PyErr_Clear();
        end_call(c);
        Py_IncRef(none);
        return none;
    }

    options = watch_run(options);
    void *thread = PyEval_SaveThread();
    plait_status *status = load_core();
    if (!status) {
        status = loaded_core()->run_direct(session, options, c->names, c->inputs, inputs,
                                           named ? c->names + inputs : NULL, c->outputs, c->small,
                                           outputs);
    }
    end_watch();
    PyEval_RestoreThread(thread);

    PyObject *results = status ? PyObject_CallFunction(PyTuple_GetItem(python, RAISE_ERROR), "iy",
                                                       status->code, status->message)
                               : results_of(python, c, outputs);
    release_status(status);
    end_call(c);
    return results;
}

/* Returns the function. ctypes calls this once, with the GIL held. */
PyObject *plait_python_run(PyObject *python) {
    static PyMethodDef definition = {"run", run, METH_FASTCALL, NULL};
    return PyCFunction_NewEx(&definition, python, NULL);
}
