/* How Plait lives in a process: how it is loaded, and what it leaves as it was. */
#include <dlfcn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "digits.h"

static bool core_is_loaded(void) { return dlopen(CORE, RTLD_NOW | RTLD_NOLOAD); }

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

TEST(the_limit_on_open_files_stays_as_it_was) {
    set_limit(RLIMIT_NOFILE, 100);
    classify(open_digits(), 0, 10);
    CHECK(set_limit(RLIMIT_NOFILE, 100) == 100);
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
