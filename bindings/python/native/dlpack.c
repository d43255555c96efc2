/* The owners of DLPack's tensors, which _dlpack.py describes. Their functions are called from any
 * thread, while an exception is pending, and as the interpreter ends, so ctypes cannot make them. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpython.h"

/* The heads of DLManagedTensor and DLManagedTensorVersioned. */
struct unversioned {
    uint64_t tensor[6];
    void *context;
    void (*deleter)(struct unversioned *);
};

struct versioned {
    uint32_t version[2];
    void *context;
    void (*deleter)(struct versioned *);
};

static const char *const names[] = {"dltensor", "dltensor_versioned"};
static const char *const used_names[] = {"used_dltensor", "used_dltensor_versioned"};

static void let_go(PyObject *owner) {
    if (!Py_IsInitialized()) return;
    int state = PyGILState_Ensure();
    Py_DecRef(owner);
    PyGILState_Release(state);
}

static void delete_unversioned(struct unversioned *managed) { let_go(managed->context); }
static void delete_versioned(struct versioned *managed) { let_go(managed->context); }

/* A consumer renames the capsule, and then calls the deleter itself. */
static void destroy_capsule(PyObject *capsule) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    if (PyCapsule_IsValid(capsule, names[false])) {
        struct unversioned *managed = PyCapsule_GetPointer(capsule, names[false]);
        if (managed->deleter) managed->deleter(managed);
    } else if (PyCapsule_IsValid(capsule, names[true])) {
        struct versioned *managed = PyCapsule_GetPointer(capsule, names[true]);
        if (managed->deleter) managed->deleter(managed);
    }
    PyErr_Restore(type, value, traceback);
}

/* Returns a capsule of a managed tensor, which keeps `owner` alive. That holds all its memory. */
PyObject *plait_python_dlpack_give(void *managed, bool is_versioned, PyObject *owner) {
    PyObject *capsule = PyCapsule_New(managed, names[is_versioned], destroy_capsule);
    if (!capsule) return NULL;
    Py_IncRef(owner);
    if (is_versioned) {
        ((struct versioned *)managed)->context = owner;
        ((struct versioned *)managed)->deleter = delete_versioned;
    } else {
        ((struct unversioned *)managed)->context = owner;
        ((struct unversioned *)managed)->deleter = delete_unversioned;
    }
    return capsule;
}

/* Consumes a capsule. It returns (the tensor's new owner, its address, whether it is versioned), or
 * None for any other object. */
PyObject *plait_python_dlpack_take(PyObject *capsule) {
    bool is_versioned = PyCapsule_IsValid(capsule, names[true]);
    if (!PyCapsule_IsValid(capsule, names[is_versioned])) return Py_BuildValue("");
    void *managed = PyCapsule_GetPointer(capsule, names[is_versioned]);
    PyObject *owner = PyCapsule_New(managed, names[is_versioned], destroy_capsule);
    if (!owner) return NULL;
    PyCapsule_SetName(capsule, used_names[is_versioned]);
    return Py_BuildValue("NKi", owner, (unsigned long long)(uintptr_t)managed, is_versioned);
}
