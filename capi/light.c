/* The functions of plait.h that serve light values, and leave the others to Go. */
#include <unistd.h>

#include "_cgo_export.h"

#define ORDER __ATOMIC_SEQ_CST

struct light_table light;

static bool is_light(plait_type type, const int64_t *shape, size_t rank, size_t bytes) {
    static const unsigned char sizes[] = {
        [PLAIT_BOOL] = 1,    [PLAIT_INT8] = 1,    [PLAIT_UINT8] = 1,    [PLAIT_INT16] = 2,
        [PLAIT_UINT16] = 2,  [PLAIT_FLOAT16] = 2, [PLAIT_BFLOAT16] = 2, [PLAIT_INT32] = 4,
        [PLAIT_UINT32] = 4,  [PLAIT_FLOAT32] = 4, [PLAIT_INT64] = 8,    [PLAIT_UINT64] = 8,
        [PLAIT_FLOAT64] = 8,
    };
    if ((size_t)type >= sizeof sizes || rank > LIGHT_RANK || (rank && !shape)) return false;
    int32_t size = sizes[type];
    for (size_t i = 0; i < rank; i++) {
        if (shape[i] < 1 || __builtin_mul_overflow(size, shape[i], &size)) return false;
    }
    return size > 0 && (size_t)size == bytes;
}

static struct light_value *take(void) {
    for (int word = 0; word < LIGHT_VALUES / 64; word++) {
        for (uint64_t taken = __atomic_load_n(&light.taken[word], ORDER); ~taken;) {
            if (__atomic_compare_exchange_n(&light.taken[word], &taken, taken | (taken + 1), true, ORDER, ORDER)) {
                return &light.values[word * 64 + __builtin_ctzll(~taken)];
            }
        }
    }
    return NULL;
}

plait_status *core_value_wrap(plait_type type, const int64_t *shape, size_t rank, const void *data,
                              size_t bytes, plait_value **value) {
    struct light_value *v = value && data && is_light(type, shape, rank, bytes) ? take() : NULL;
    if (!v) return core_wrap(type, shape, rank, data, bytes, value);
    v->type = type, v->rank = rank, v->data = (uintptr_t)data, v->bytes = bytes;
    for (size_t i = 0; i < rank; i++) v->shape[i] = shape[i];
    uint64_t handle = light.ancestry | v->count | LIGHT_FLAG | (uint64_t)(v - light.values);
    __atomic_store_n(&v->handle, handle, __ATOMIC_RELEASE);
    *value = (plait_value *)handle;
    return NULL;
}

plait_status *core_value_tensor(const plait_value *value, plait_tensor *tensor) {
    uint64_t handle = (uintptr_t)value;
    if (!(handle & LIGHT_FLAG) || !tensor || tensor->struct_size != sizeof *tensor) {
        return core_describe(value, tensor);
    }
    struct light_value *v = &light.values[handle % LIGHT_VALUES];
    __atomic_add_fetch(&v->users, 1, ORDER);
    bool live = __atomic_load_n(&v->handle, ORDER) == handle;
    if (live) {
        *tensor = (plait_tensor){sizeof *tensor, v->type, v->rank, v->shape, (void *)v->data, v->bytes,
                                 .device = "cpu"};
    }
    __atomic_sub_fetch(&v->users, 1, ORDER);
    return live ? NULL : core_describe(value, tensor);
}

void core_value_release(plait_value *value) {
    uint64_t handle = (uintptr_t)value, index = handle % LIGHT_VALUES;
    struct light_value *v = &light.values[index];
    if (!(handle & LIGHT_FLAG)) {
        if (value) core_release(value);
    } else if (__atomic_compare_exchange_n(&v->handle, &handle, 0, false, ORDER, ORDER)) {
        /* To release what a run is using is rare, and not worth a check at the end of every use. */
        for (unsigned pause = 1; __atomic_load_n(&v->users, ORDER); pause = pause < 512 ? 2 * pause : pause) {
            usleep(pause);
        }
        v->count = handle + LIGHT_VALUES;
        __atomic_and_fetch(&light.taken[index / 64], ~(UINT64_C(1) << index % 64), ORDER);
    }
}
