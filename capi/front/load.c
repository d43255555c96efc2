/* Go's runtime starts when the core is loaded, and does not survive a fork. So the core is loaded
 * at its first use, which lets a program link Plait, fork, and then open models in the children.
 * A child that is forked later leaves its parent's runtime alone, and loads a copy of the core. */
#define _GNU_SOURCE
#include "load.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define CORE_FILE "libplait_core.so"

/* Go reserves address space as it starts, and ends the process if it cannot. It takes about
 * 1.3 GB, and malloc reserves 64 MB more for each of its threads. */
#define RUNTIME_MEGABYTES 2048

/* It does the same without file descriptors. It keeps up to four, and reads some files. */
#define RUNTIME_DESCRIPTORS 8

static char core_path[PATH_MAX + sizeof CORE_FILE] = CORE_FILE;
static const struct plait_core *core;
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static bool started;      /* a runtime in this process, or began to */
static unsigned ancestry; /* the runtimes that it has inherited */

static void after_fork_in_child(void) {
    ancestry += started;
    started = false;
    core = NULL;
    pthread_mutex_init(&loading, NULL); /* The thread that held it, if any, is gone. */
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

static bool has_descriptors(int count) {
    int taken = eventfd(0, EFD_CLOEXEC);
    bool enough = taken >= 0 && (count == 1 || has_descriptors(count - 1));
    if (taken >= 0) close(taken);
    return enough;
}

/* Go raises this limit as it starts, which breaks a host that uses select, and its children. */
static void restore_file_limit(const struct rlimit *before) {
    struct rlimit now;
    if (getrlimit(RLIMIT_NOFILE, &now) == 0 && now.rlim_cur == before->rlim_max - 1) {
        setrlimit(RLIMIT_NOFILE, before);
    }
}

const struct plait_core *loaded_core(void) { return __atomic_load_n(&core, __ATOMIC_ACQUIRE); }

bool is_inherited(const void *handle) { return handle && PLAIT_ANCESTRY_OF(handle) < ancestry; }

/* To write past ulimit -f brings a signal that ends the process, even in memory. */
static bool may_copy(int file) {
    struct stat about;
    struct rlimit limit;
    if (fstat(file, &about) || getrlimit(RLIMIT_FSIZE, &limit)) return false;
    errno = EFBIG;
    return (rlim_t)about.st_size < limit.rlim_cur;
}

/* Returns a file in memory that holds the core, or -1 and errno. */
static int copy_core(void) {
    int source = open(core_path, O_RDONLY | O_CLOEXEC);
    if (source < 0) return -1;
    int copy = may_copy(source) ? memfd_create(CORE_FILE, MFD_CLOEXEC) : -1;
    ssize_t sent = copy < 0 ? -1 : 1;
    while (sent > 0) sent = sendfile(copy, source, NULL, INT_MAX);
    int cause = errno;
    close(source);
    if (sent < 0 && copy >= 0) close(copy);
    errno = cause;
    return sent < 0 ? -1 : copy;
}

/* The loader takes a file, or a path, that it has seen for the library that it has. So it is given
 * a new file, by a spelling that no ancestor used. */
static plait_status *open_copy(void **library) {
    if (ancestry > PLAIT_MAX_ANCESTRY) {
        return failure(PLAIT_UNSUPPORTED, "this process was forked from a line of more than %d that "
                                          "each used Plait: exec after a fork", PLAIT_MAX_ANCESTRY);
    }
    int copy = copy_core();
    if (copy < 0) {
        return failure(PLAIT_INTERNAL, "a forked process needs a copy of %s, and cannot make one: %s",
                       core_path, strerror(errno));
    }
    char slashes[PLAIT_MAX_ANCESTRY + 1] = "", path[sizeof slashes + 32];
    snprintf(path, sizeof path, "/proc/self/fd%s%d", (char *)memset(slashes, '/', ancestry), copy);
    *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    close(copy);
    return NULL;
}

static plait_status *load(void) {
    if (!has_room_for_runtime()) {
        return failure(
            PLAIT_OUT_OF_MEMORY,
            "Plait needs %d MB of free address space to start: raise the limit (ulimit -v)",
            RUNTIME_MEGABYTES);
    }
    if (!has_descriptors(RUNTIME_DESCRIPTORS)) {
        return failure(PLAIT_FILE_ERROR,
                       "Plait needs %d free file descriptors to start: raise the limit (ulimit -n)",
                       RUNTIME_DESCRIPTORS);
    }
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    void *library = NULL;
    plait_status *status = NULL;
    __atomic_store_n(&started, true, __ATOMIC_SEQ_CST);
    if (ancestry == 0) {
        library = dlopen(core_path, RTLD_NOW | RTLD_LOCAL);
    } else {
        status = open_copy(&library);
    }
    if (!library) {
        started = false;
        if (status) return status;
        return failure(PLAIT_INTERNAL,
                       "cannot load Plait's core, which belongs beside libplait.so: %s", dlerror());
    }
    const struct plait_core *table = dlsym(library, "plait_core");
    if (!table || table->struct_size != sizeof *table) {
        return failure(PLAIT_INTERNAL, "%s is not the core of Plait " PLAIT_VERSION, core_path);
    }
    table->set_ancestry(ancestry); /* As any call does, it waits until the runtime has started. */
    restore_file_limit(&files);
    __atomic_store_n(&core, table, __ATOMIC_RELEASE);
    return NULL;
}

plait_status *load_core(void) {
    if (loaded_core()) return NULL;
    pthread_mutex_lock(&loading);
    plait_status *status = loaded_core() ? NULL : load();
    pthread_mutex_unlock(&loading);
    return status;
}
