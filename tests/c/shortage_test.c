/* What a process may run short of. Each is an error, after which every session goes on. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "digits.h"
#include "onnx.h"

#define SIDE 512 /* of a matrix of a megabyte */
#define ROWS 64

static plait_status *multiply(plait_session *session) {
    static float x[ROWS * SIDE];
    for (size_t i = 0; i < COUNT(x); i++) x[i] = (float)i;
    plait_value *input = wrap_floats(x, ROWS, SIDE), *y = NULL;
    plait_status *status = plait_session_run(session, NULL, NULL, &input, 1, NULL, &y, 1);
    CHECK(status ? !y : memcmp(describe(y).data, x, sizeof x) == 0);
    plait_value_release(y);
    plait_value_release(input);
    return status;
}

TEST(too_little_address_space_is_an_error_until_there_is_more) {
    size_t usual = set_limit(RLIMIT_AS, (size_t)(process_figure("VmSize:") + (512 << 10)) << 10);
    plait_session *session;
    FAILS(plait_session_open(DIGITS_MODEL, NULL, &session), PLAIT_OUT_OF_MEMORY, "address space");
    set_limit(RLIMIT_AS, usual);
    classify(open_digits(), 0, 10);
}

TEST(each_kind_of_allocation_may_fail) {
    enum { HUGE_SIDE = 1 << 14 }; /* of a gigabyte */
    static float ones[HUGE_SIDE];
    plait_session *digits = open_digits(), *other;
    plait_session *session = open_graph(JOIN(
        graph_input("column", "n", "1"), graph_input("row", "1", "n"),
        graph_node("MatMul", "column", "row", "square"),
        graph_node("MatMul", "square", "column", "y"), graph_output("y", "n", "1")));
    fields heavy = model_of(JOIN(graph_input("x", "n", "16384"), graph_output("y", "n", "16384"),
                                 graph_external_weight("w", HUGE_SIDE, HUGE_SIDE, "weights"),
                                 graph_call("Neg", "w", "minus", NO_ATTRIBUTES),
                                 graph_node("MatMul", "x", "minus", "y")));
    write_file("heavy.onnx", heavy.data, heavy.size);
    write_file("weights", "", 0);
    size_t gigabyte = sizeof ones * HUGE_SIDE;
    void *zeros = mmap(NULL, gigabyte, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(zeros != MAP_FAILED && truncate("weights", (off_t)gigabyte) == 0);
    plait_value *inputs[] = {wrap_floats(ones, HUGE_SIDE, 1), wrap_floats(ones, 1, HUGE_SIDE)};
    plait_value *output = NULL;

    set_limit(RLIMIT_AS, (size_t)(process_figure("VmSize:") + (900 << 10)) << 10);
    for (int i = 0; i < 2; i++) { /* The square is working memory, and then an output. */
        FAILS(plait_session_run(session, NULL, NULL, inputs, 2, &NAMES("y", "square")[i], &output, 1),
              PLAIT_OUT_OF_MEMORY, "bytes");
    }
    FAILS(plait_value_copy(wrap_floats(zeros, HUGE_SIDE, HUGE_SIDE), "cpu", &output),
          PLAIT_OUT_OF_MEMORY, "bytes");
    FAILS(plait_session_open_bytes(zeros, gigabyte, NULL, &other), PLAIT_OUT_OF_MEMORY, "bytes");
    FAILS(plait_session_open("heavy.onnx", NULL, &other), PLAIT_OUT_OF_MEMORY, "weights");
    OK(plait_session_run(session, NULL, NULL, VALUES(wrap_number(2), wrap_number(3)), 2, NULL,
                         &output, 1));
    CHECK(number_in(output) == 12);
    classify(digits, 0, 10);
}

/* The first use, and then a later one, meets every number of free descriptors from none on. */
TEST(too_few_file_descriptors_are_an_error_until_there_are_more) {
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    int taken[64], count = 0;
    plait_session *sessions[2];
    for (int round = 0; round < 2; round++) {
        while ((taken[count] = dup(STDERR_FILENO)) >= 0) count++;
        int failures = 0;
        for (plait_status *s; (s = plait_session_open(DIGITS_MODEL, NULL, &sessions[round])); failures++) {
            FAILS(s, PLAIT_FILE_ERROR, round ? "too many open files" : "ulimit -n");
            if (round) classify(sessions[0], 0, 10);
            CHECK(count > 0 && close(taken[--count]) == 0);
        }
        CHECK(failures > 0);
        classify(sessions[round], 0, 10);
    }
}

/* Checks all that writes, in the folder "small", which has room for 64 KiB until `widen`. */
static void check_writing(const char *cause, void (*widen)(void)) {
    plait_session *session;
    const char *path;
    write_file("small/old.plait", "old", 3);
    OK(plait_session_open(DIGITS_MODEL, options_with("trace_prefix", "small/trace"), &session));
    for (int i = 0; i < 500; i++) classify(session, 0, 1);
    FAILS(plait_session_end_trace(session, &path), PLAIT_FILE_ERROR, "small/trace", cause);
    for (int prepared = 0; prepared < 2; prepared++) {
        FAILS(plait_convert("product.onnx", "small/old.plait", NULL, prepared), PLAIT_FILE_ERROR,
              "small/old.plait", cause);
        FAILS(plait_split("product.onnx", "small/parts", 1, NULL, NULL, NULL, 0, NULL, prepared),
              PLAIT_FILE_ERROR, "small/parts/stage-0-of-1.plait", cause);
    }
    CHECK(files_in("small") == 1 && read_file("small/old.plait").size == 3);
    classify(session, 0, 10);
    widen();
    OK(plait_session_end_trace(session, &path));
    CHECK(read_file(path).size > 64 << 10);
}

static size_t usual_size;

static void lift_limit(void) { set_limit(RLIMIT_FSIZE, usual_size); }

TEST(a_limit_on_the_size_of_files_is_an_error_and_no_signal) {
    write_product("product.onnx", SIDE);
    CHECK(mkdir("small", 0700) == 0);
    usual_size = set_limit(RLIMIT_FSIZE, 64 << 10);
    check_writing("file too large", lift_limit);
}

static bool write_text(const char *path, const char *text) {
    int file = open(path, O_WRONLY);
    return file >= 0 && write(file, text, strlen(text)) > 0 && close(file) == 0;
}

/* Mounts memory on a folder, for this process alone, unless the system allows it no namespace. */
static bool mount_privately(const char *folder, const char *options) {
    char user[32], group[32];
    snprintf(user, sizeof user, "0 %u 1", geteuid());
    snprintf(group, sizeof group, "0 %u 1", getegid());
    bool mounted = unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_text("/proc/self/uid_map", user) &&
                   write_text("/proc/self/setgroups", "deny") &&
                   write_text("/proc/self/gid_map", group) &&
                   mount("none", folder, "tmpfs", 0, options) == 0;
    if (!mounted) perror("skipped, for lack of a private mount");
    return mounted;
}

static void enlarge_disk(void) { CHECK(mount(NULL, "small", NULL, MS_REMOUNT, "size=64m") == 0); }

TEST(a_full_disk_is_an_error_that_leaves_nothing_behind) {
    write_product("product.onnx", SIDE);
    CHECK(mkdir("small", 0700) == 0);
    if (mount_privately("small", "size=64k")) check_writing("no space left", enlarge_disk);
}

/* Does what a thread of its own goes on doing until it fails, and cuts a file meanwhile. */
static plait_status *(*work)(void);
static plait_session *cut_session;
static int rounds;

static void *work_until_it_fails(void *unused) {
    plait_status *status;
    while (!(status = work())) count_up(&rounds);
    /* A file that is cut before it is opened is a damaged one. */
    if (plait_status_code(status) != PLAIT_INVALID_MODEL) FAILS(status, PLAIT_FILE_ERROR, "overwritten");
    return unused;
}

static void cut_during(plait_status *(*doing)(void), const char *path, int attempt) {
    work = doing, rounds = 0;
    pthread_t threads[] = {start_thread(work_until_it_fails, NULL), start_thread(work_until_it_fails, NULL)};
    await_count(&rounds, 1 + attempt % 3);
    CHECK(truncate(path, 100000 * attempt) == 0);
    for (size_t i = 0; i < COUNT(threads); i++) join_thread(threads[i]);
}

static plait_status *run_again(void) { return multiply(cut_session); }

static plait_status *open_again(void) {
    plait_session *session;
    plait_status *status = plait_session_open("product.onnx", options_with("threads", "3"), &session);
    if (status) return status;
    OK(multiply(session));
    plait_session_release(session);
    return NULL;
}

static plait_status *convert_again(void) {
    return plait_convert("product.onnx", "product.plait", NULL, true);
}

TEST(a_file_may_be_cut_short_while_it_is_read) {
    plait_session *digits = open_digits();
    for (int attempt = 0; attempt < 6; attempt++) {
        write_product("product.onnx", SIDE);
        OK(convert_again());
        OK(plait_session_open("product.plait", options_with("threads", "3"), &cut_session));
        cut_during(run_again, "product.plait", attempt);
        plait_session_release(cut_session);
        cut_during(attempt % 2 ? open_again : convert_again, "weights", attempt);
        classify(digits, 0, 10);
    }
}

/* A session's own threads show in how many iterations of a loop may run at once. */
static int inside;

static void meet(void *company, size_t index) {
    (void)index;
    count_up(&inside);
    linger();
    if (count_of(&inside) > 1) count_up(company);
    __atomic_sub_fetch(&inside, 1, __ATOMIC_SEQ_CST);
}

static plait_status *loop_alone(void *company, plait_context *context) {
    void *data;
    OK(plait_context_parallel(context, 3, meet, company));
    return plait_context_output(context, 0, PLAIT_FLOAT32, (int64_t[]){1, 1}, 2, &data);
}

static void check_one_thread(void) {
    int company = 0;
    plait_operator op = {sizeof op, DOMAIN, "Loop", NULL, 0, loop_alone, &company};
    plait_options *options = options_for(&op);
    OK(plait_options_set(options, "threads", "0"));
    plait_session *session = open_graph_with(
        options, JOIN(graph_input("x", "1", "1"), graph_call(DOMAIN ".Loop", "x", "y", NO_ATTRIBUTES),
                      graph_output("y", "1", "1")));
    plait_value *output = NULL;
    OK(plait_session_run(session, NULL, NULL, VALUES(wrap_number(0)), 1, NULL, &output, 1));
    CHECK(company == 0);
}

TEST(the_default_threads_heed_the_affinity) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(unsetenv("GOMAXPROCS") == 0 && sched_setaffinity(0, sizeof one, &one) == 0);
    check_one_thread();
}

TEST(the_default_threads_heed_a_containers_quota) {
    if (!mount_privately("/sys/fs/cgroup", NULL)) return;
    CHECK(unsetenv("GOMAXPROCS") == 0 && chdir("/sys/fs/cgroup") == 0);
    /* One processor's worth, in version 2 and under both usual names of version 1. */
    write_file("cpu.max", "100000 100000\n", 14);
    CHECK(mkdir("cpu", 0700) == 0 && symlink("cpu", "cpu,cpuacct") == 0);
    write_file("cpu/cpu.cfs_quota_us", "100000\n", 7);
    write_file("cpu/cpu.cfs_period_us", "100000\n", 7);
    check_one_thread();
}
