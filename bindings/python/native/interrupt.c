/* Python only notes a signal, and acts on it when the main thread is back in the interpreter. So a
 * handler of SIGINT goes before Python's during that thread's calls, and another thread stops them.
 *
 * The handler takes three system calls, so only the first few calls of a tick have it at once. Any
 * other gets it if it lasts a whole tick. */
#define _GNU_SOURCE
#include "interrupt.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

static const struct timespec tick = {.tv_nsec = 10 * 1000 * 1000};
enum { HOOKED_AT_ONCE = 16 };

static pthread_t main_thread;
static bool (*will_raise)(void); /* whether Python turns SIGINT into KeyboardInterrupt */

static struct sigaction pythons;
static bool pressed;

static struct watch {
    pthread_mutex_t lock;
    pthread_cond_t begun;
    bool has_thread, hooked;
    unsigned calls; /* that began in this tick */
    void (*stop)(void *handle); /* NULL between calls */
    void *handle;
    plait_run_options *usual_options; /* of the runs that have none */
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER, .begun = PTHREAD_COND_INITIALIZER};

static void on_signal(int number) {
    pythons.sa_handler(number);
    __atomic_store_n(&pressed, true, __ATOMIC_SEQ_CST);
}

static void hook(void) {
    sigaction(SIGINT, NULL, &pythons);
    struct sigaction ours = pythons;
    if (ours.sa_flags & SA_SIGINFO || ours.sa_handler == SIG_DFL || ours.sa_handler == SIG_IGN) {
        return;
    }
    ours.sa_handler = on_signal;
    __atomic_store_n(&pressed, false, __ATOMIC_SEQ_CST);
    watch.hooked = sigaction(SIGINT, &ours, NULL) == 0;
}

static void unhook(void) {
    if (watch.hooked) sigaction(SIGINT, &pythons, NULL);
    watch.hooked = false;
}

static void *keep_watch(void *unused) {
    pthread_mutex_lock(&watch.lock);
    for (;;) {
        watch.calls = 0;
        pthread_mutex_unlock(&watch.lock);
        nanosleep(&tick, NULL);
        pthread_mutex_lock(&watch.lock);
        if (watch.calls > 0) continue;
        if (!watch.stop) {
            pthread_cond_wait(&watch.begun, &watch.lock);
        } else if (!watch.hooked) {
            hook();
        } else if (__atomic_exchange_n(&pressed, false, __ATOMIC_SEQ_CST) && will_raise()) {
            watch.stop(watch.handle);
            /* The run may not have begun to heed its flag, so this is done again in each tick. */
            __atomic_store_n(&pressed, true, __ATOMIC_SEQ_CST);
        }
    }
    return unused;
}

static bool on_main_thread(void) { return pthread_equal(pthread_self(), main_thread); }

/* If there is no thread to be had, the call goes on, and Ctrl-C waits for it. */
static void begin_watch(void (*stop)(void *), void *handle) {
    pthread_mutex_lock(&watch.lock);
    if (watch.calls++ < HOOKED_AT_ONCE) hook();
    watch.stop = stop;
    watch.handle = handle;
    pthread_t thread;
    if (!watch.has_thread && pthread_create(&thread, NULL, keep_watch, NULL) == 0) {
        watch.has_thread = true;
    }
    pthread_mutex_unlock(&watch.lock);
    pthread_cond_signal(&watch.begun);
}

void end_watch(void) {
    if (!on_main_thread()) return;
    pthread_mutex_lock(&watch.lock);
    watch.stop = NULL;
    unhook();
    pthread_mutex_unlock(&watch.lock);
}

static void cancel_run(void *options) {
    release_status(plait_run_options_set_cancelled(options, true));
    release_status(plait_run_options_set_cancelled(options, false));
}

const plait_run_options *watch_run(const plait_run_options *options) {
    if (!on_main_thread()) return options;
    if (!options) {
        if (!watch.usual_options) release_status(plait_run_options_create(&watch.usual_options));
        options = watch.usual_options;
    }
    begin_watch(cancel_run, (void *)options);
    return options;
}

/* The thread that forks is the child's main one, and its only one. */
static void after_fork_in_child(void) {
    struct sigaction now; /* The watcher may have been between that and `hooked`. */
    sigaction(SIGINT, NULL, &now);
    if (now.sa_handler == on_signal) sigaction(SIGINT, &pythons, NULL);
    main_thread = pthread_self();
    watch = (struct watch){.lock = PTHREAD_MUTEX_INITIALIZER, .begun = PTHREAD_COND_INITIALIZER};
}

/* ctypes calls the rest. */

void plait_python_watch(pthread_t thread, bool (*raises)(void)) {
    main_thread = thread;
    will_raise = raises;
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

plait_status *plait_python_session_run(plait_session *session, RUN_PARAMETERS(plait_value **)) {
    run_options = watch_run(run_options);
    plait_status *status = plait_session_run(session, RUN_ARGUMENTS);
    end_watch();
    return status;
}

static void release_queue(void *queue) { plait_queue_release(queue); }

plait_status *plait_python_queue_pop(plait_queue *queue, plait_value **outputs, size_t count,
                                     bool *popped) {
    if (on_main_thread()) begin_watch(release_queue, queue);
    plait_status *status = plait_queue_pop(queue, outputs, count, popped);
    end_watch();
    return status;
}
