/* The few parts of CPython's stable ABI that this folder uses. Declared here, so that a build needs
 * no Python headers, and one library serves every version: no object's layout is assumed. */
#ifndef PLAIT_CPYTHON_H
#define PLAIT_CPYTHON_H

#include <sys/types.h>

typedef struct PyObject PyObject;

/* Their addresses are None, and the types dict and list. */
extern PyObject _Py_NoneStruct, PyDict_Type, PyList_Type;

void Py_IncRef(PyObject *object);
void Py_DecRef(PyObject *object); /* It ignores NULL. */
PyObject *PyObject_Type(PyObject *object);
PyObject *PyObject_CallFunction(PyObject *function, const char *format, ...);
PyObject *PyObject_CallFunctionObjArgs(PyObject *function, ...);

void PyErr_Clear(void);
PyObject *PyErr_NoMemory(void);
void PyErr_Fetch(PyObject **type, PyObject **value, PyObject **traceback);
void PyErr_Restore(PyObject *type, PyObject *value, PyObject *traceback);

void *PyEval_SaveThread(void);
void PyEval_RestoreThread(void *thread);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
int Py_IsInitialized(void);

PyObject *PyCapsule_New(void *pointer, const char *name, void (*destroy)(PyObject *capsule));
int PyCapsule_IsValid(PyObject *object, const char *name);
void *PyCapsule_GetPointer(PyObject *capsule, const char *name);
int PyCapsule_SetName(PyObject *capsule, const char *name);

PyObject *Py_BuildValue(const char *format, ...);
PyObject *PyLong_FromLongLong(long long number);
ssize_t PyLong_AsSsize_t(PyObject *number);
void *PyLong_AsVoidPtr(PyObject *number);
const char *PyUnicode_AsUTF8AndSize(PyObject *text, ssize_t *bytes);

/* A GetItem lends its result, and a SetItem takes over the caller's reference. */
PyObject *PyTuple_New(ssize_t size);
PyObject *PyTuple_GetItem(PyObject *tuple, ssize_t index);
int PyTuple_SetItem(PyObject *tuple, ssize_t index, PyObject *item);
PyObject *PyList_New(ssize_t size);
ssize_t PyList_Size(PyObject *list);
PyObject *PyList_GetItem(PyObject *list, ssize_t index);
int PyList_SetItem(PyObject *list, ssize_t index, PyObject *item);
ssize_t PyDict_Size(PyObject *dict);
int PyDict_Next(PyObject *dict, ssize_t *position, PyObject **key, PyObject **value);

/* Buffers joined the stable ABI in 3.11, as they were in 3.10. */
typedef struct {
    void *buf;
    PyObject *obj;
    ssize_t len, itemsize;
    int readonly, ndim;
    char *format;
    ssize_t *shape, *strides, *suboffsets;
    void *internal;
} Py_buffer;
enum { PyBUF_WRITABLE = 0x1, PyBUF_FORMAT = 0x4, PyBUF_ND = 0x8 };
int PyObject_GetBuffer(PyObject *object, Py_buffer *view, int flags);
void PyBuffer_Release(Py_buffer *view);

typedef struct {
    const char *name;
    PyObject *(*function)(PyObject *self, PyObject *const *arguments, ssize_t count);
    int flags;
    const char *doc;
} PyMethodDef;
enum { METH_FASTCALL = 0x80 };
PyObject *PyCFunction_NewEx(PyMethodDef *definition, PyObject *self, PyObject *module);

#endif /* PLAIT_CPYTHON_H */
