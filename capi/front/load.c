/* Go's runtime starts when the core is loaded, and does not survive a fork. So the core is loaded
 * at its first use, which lets a program link Plait, fork, and then open models in the children.
 *
 * There is no lock, which a fork could inherit held: threads that race to load get the same
 * library from dlopen. */
#define _GNU_SOURCE
#include "load.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#define CORE_FILE "libplait_core.so"

/* Go reserves address space as it starts, and ends the process if it cannot. It takes about
 * 1.3 GB, and malloc reserves 64 MB more for each of its threads. */
#define RUNTIME_MEGABYTES 2048

static char core_path[PATH_MAX + sizeof CORE_FILE] = CORE_FILE;
static const struct plait_core *core;
static int loads;   /* that have begun and not failed */
static bool forked; /* from a process in which Go's runtime had started */

static void after_fork_in_child(void) {
    forked = loads > 0;
    core = NULL;
}

/* The loader may know this library by a relative path, so resolve it before the folder changes. */
__attribute__((constructor)) static void start(void) {
    Dl_info self;
    char path[PATH_MAX];
    if (dladdr(&core, &self) && realpath(self.dli_fname, path)) {
        *strrchr(path, '/') = '\0';
        snprintf(core_path, sizeof core_path, "%s/" CORE_FILE, path);
    }
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

__attribute__((format(printf, 2, 3))) static plait_status *failure(plait_code code,
                                                                   const char *format, ...) {
    char message[sizeof core_path + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return new_status(code, message);
}

static bool has_room_for_runtime(void) {
    size_t bytes = (size_t)RUNTIME_MEGABYTES << 20;
    void *room = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room != MAP_FAILED && munmap(room, bytes) == 0;
}

const struct plait_core *loaded_core(void) { return __atomic_load_n(&core, __ATOMIC_ACQUIRE); }

plait_status *load_core(void) {
    if (loaded_core()) return NULL;
    if (forked) {
        return failure(PLAIT_UNSUPPORTED, "Plait cannot work in a process that was forked after "
                                          "its parent used Plait: fork first, or exec after it");
    }
    if (!has_room_for_runtime()) {
        return failure(
            PLAIT_OUT_OF_MEMORY,
            "Plait needs %d MB of free address space to start: raise the limit (ulimit -v)",
            RUNTIME_MEGABYTES);
    }

    __atomic_add_fetch(&loads, 1, __ATOMIC_SEQ_CST);
    void *library = dlopen(core_path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        __atomic_sub_fetch(&loads, 1, __ATOMIC_SEQ_CST);
        return failure(PLAIT_INTERNAL,
                       "cannot load Plait's core, which belongs beside libplait.so: %s", dlerror());
    }
    const struct plait_core *table = dlsym(library, "plait_core");
    if (!table || table->struct_size != sizeof *table) {
        return failure(PLAIT_INTERNAL, "%s is not the core of Plait " PLAIT_VERSION, core_path);
    }
    __atomic_store_n(&core, table, __ATOMIC_RELEASE);
    return NULL;
}
