/* How Plait lives in a process: loading, forking and limits. */
#include <dlfcn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "digits.h"

static plait_session *inherited;
static plait_value *inherited_input;

static bool core_is_loaded(void) { return dlopen(CORE, RTLD_NOW | RTLD_NOLOAD); }

/* Does enough for Go to collect garbage, which is what hangs in a runtime that was forked. */
static void work(void) {
    for (int i = 0; i < 200; i++) {
        plait_session *session = open_digits();
        classify(session, 0, 10);
        plait_session_release(session);
    }
}

TEST(the_core_is_loaded_only_when_needed) {
    CHECK(*plait_version());
    plait_session_release(NULL);
    CHECK(!core_is_loaded());
    open_digits();
    CHECK(core_is_loaded());
}

static void *open_and_classify(void *unused) {
    classify(open_digits(), 0, 10);
    return unused;
}

TEST(threads_may_race_to_the_first_use) {
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT(threads); i++) threads[i] = start_thread(open_and_classify, NULL);
    for (size_t i = 0; i < COUNT(threads); i++) join_thread(threads[i]);
}

TEST(children_forked_before_the_first_use_work) {
    pid_t children[] = {start_child(work), start_child(work)};
    work();
    CHECK(child_passed(children[0]) && child_passed(children[1]));
}

static void check_inherited_handles(void) {
    plait_value *output = NULL;
    FAILS(plait_session_run(inherited, NULL, NULL, &inherited_input, 1, NULL, &output, 1),
          PLAIT_UNSUPPORTED, "session handle was made before this process was forked");
    /* These take the places in the table that the parent's have in its own. */
    plait_session *own = open_digits();
    plait_value *input = wrap_images(0, 1);
    FAILS(plait_session_run(own, NULL, NULL, &inherited_input, 1, NULL, &output, 1),
          PLAIT_UNSUPPORTED, "forked");
    plait_value_release(inherited_input);
    plait_session_release(inherited);
    OK(plait_session_run(own, NULL, NULL, &input, 1, NULL, &output, 1));
    check_probabilities(output, 0, 1);
    inherited = own;
    inherited_input = input;
}

static void work_after_a_fork(void) {
    check_inherited_handles();
    work();
}

static void work_for_two_generations(void) {
    work_after_a_fork();
    CHECK(child_passed(start_child(work_after_a_fork)));
    classify(inherited, 0, 10);
}

TEST(children_forked_after_the_first_use_work_with_handles_of_their_own) {
    inherited = open_digits();
    inherited_input = wrap_images(0, 1);
    CHECK(child_passed(start_child(work_for_two_generations)));
    classify(inherited, 0, 10);
}

static void race_to_the_first_use(void) {
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++) threads[i] = start_thread(open_and_classify, NULL);
    for (size_t i = 0; i < COUNT(threads); i++) join_thread(threads[i]);
}

static int stopping;

static void *keep_working(void *unused) {
    while (!count_of(&stopping)) {
        plait_session *session = open_digits();
        classify(session, 0, 10);
        plait_session_release(session);
    }
    return unused;
}

TEST(a_process_may_fork_while_other_threads_load_and_run) {
    pthread_t threads[] = {start_thread(keep_working, NULL), start_thread(keep_working, NULL)};
    for (int i = 0; i < 20; i++) CHECK(child_passed(start_child(race_to_the_first_use)));
    count_up(&stopping);
    for (size_t i = 0; i < COUNT(threads); i++) join_thread(threads[i]);
}

static int generation;

static void descend(void) {
    if (++generation > 16) {
        FAILS(plait_device_check("cpu"), PLAIT_UNSUPPORTED, "a line of more than 15");
        return;
    }
    classify(open_digits(), 0, 10);
    CHECK(child_passed(start_child(descend)));
}

TEST(a_line_of_forks_has_a_limit) { descend(); }

TEST(too_little_address_space_is_an_error_until_there_is_more) {
    struct rlimit usual, tight;
    CHECK(getrlimit(RLIMIT_AS, &usual) == 0);
    tight = (struct rlimit){512 << 20, usual.rlim_max};
    CHECK(setrlimit(RLIMIT_AS, &tight) == 0);
    plait_session *session;
    FAILS(plait_session_open(DIGITS_MODEL, NULL, &session), PLAIT_OUT_OF_MEMORY, "address space");
    CHECK(setrlimit(RLIMIT_AS, &usual) == 0);
    classify(open_digits(), 0, 10);
}

typedef plait_status *create_function(plait_options **);

/* Loads, by a relative path, a copy of the front that is alone in the folder lib. */
static create_function *load_lone_front(void) {
    bytes front = read_file(FRONT);
    CHECK(mkdir("lib", 0700) == 0);
    write_file("lib/copy.so", front.data, front.size);
    void *library = dlopen("lib/copy.so", RTLD_NOW);
    CHECK(library);
    void *symbol = dlsym(library, "plait_options_create");
    create_function *create;
    memcpy(&create, &symbol, sizeof create);
    return create;
}

TEST(a_missing_core_is_named) {
    plait_options *options;
    FAILS(load_lone_front()(&options), PLAIT_INTERNAL, "lib/libplait_core.so",
          "beside libplait.so");
}

TEST(another_library_is_not_taken_for_the_core) {
    create_function *create = load_lone_front();
    CHECK(symlink(FRONT, "lib/libplait_core.so") == 0);
    plait_options *options;
    FAILS(create(&options), PLAIT_INTERNAL, "lib/libplait_core.so is not the core");
}

TEST(the_core_is_found_after_the_working_folder_changes) {
    create_function *create = load_lone_front();
    CHECK(symlink(CORE, "lib/libplait_core.so") == 0);
    CHECK(chdir("/") == 0);
    plait_options *options;
    OK(create(&options));
}
