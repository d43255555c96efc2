/* Forks, before the first use and after it. */
#include <sys/resource.h>

#include "digits.h"

static plait_session *inherited;
static plait_value *inherited_input;

/* Does enough for Go to collect garbage, which is what hangs in a runtime that was forked. */
static void work(void) {
    for (int i = 0; i < 200; i++) {
        plait_session *session = open_digits();
        classify(session, 0, 10);
        plait_session_release(session);
    }
}

static void *open_and_classify(void *unused) {
    classify(open_digits(), 0, 10);
    return unused;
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

static void work_once_it_may_copy_the_core(void) {
    size_t usual = set_limit(RLIMIT_FSIZE, 100000);
    FAILS(plait_device_check("cpu"), PLAIT_INTERNAL, "needs a copy", "too large");
    set_limit(RLIMIT_FSIZE, usual);
    classify(open_digits(), 0, 10);
}

TEST(a_child_that_cannot_copy_the_core_is_told_so) {
    open_digits();
    CHECK(child_passed(start_child(work_once_it_may_copy_the_core)));
}
