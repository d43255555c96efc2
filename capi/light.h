/* Light values: tensors of numbers on the host, which are wrapped, described and released without
 * entering Go. Each entry costs a third of a tiny model's run, and a run would take four more.
 *
 * They lie in a fixed table that C and Go share without a lock. Whatever does not fit there, and
 * every mistake, goes to Go, which has all the messages. */
#ifndef PLAIT_LIGHT_H
#define PLAIT_LIGHT_H

#include "core.h"

enum { LIGHT_VALUES = 256, LIGHT_RANK = 8, LIGHT_BYTES = 4096 };

/* A handle has the index in its lowest bits, this flag, and the ancestry where handles.go has it.
 * Its other bits count, so none comes twice. */
#define LIGHT_FLAG 0x80000000u

/* Whoever sets a value's bit in `taken` fills it in, and then stores its `handle`. A user adds
 * itself to `users`, and only then checks `handle`; a release clears that, and only then waits. */
struct light_value {
    uint64_t handle; /* 0 unless the value is live */
    uint64_t count;  /* that its next handle has */
    int32_t users;
    plait_type type;
    size_t rank;
    int64_t shape[LIGHT_RANK];
    uintptr_t data;
    size_t bytes;
} __attribute__((aligned(64)));

struct light_table {
    char outputs[LIGHT_VALUES][LIGHT_BYTES]; /* the elements of those that a run makes */
    struct light_value values[LIGHT_VALUES];
    uint64_t ancestry; /* as a handle has it */
    uint64_t taken[LIGHT_VALUES / 64];
};

extern struct light_table light;

plait_status *core_value_wrap(plait_type type, const int64_t *shape, size_t rank, const void *data,
                              size_t bytes, plait_value **value);
plait_status *core_value_tensor(const plait_value *value, plait_tensor *tensor);
void core_value_release(plait_value *value);

#endif /* PLAIT_LIGHT_H */
