#include "translation.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace simcuda {
namespace {

// A file in memory, which unlike a pipe never blocks and raises no signal.
struct MemoryFile {
    const int descriptor = memfd_create("simcuda", MFD_CLOEXEC);

    ~MemoryFile() { close(descriptor); }

    bool fill(const std::string &text) const {
        return pwrite(descriptor, text.data(), text.size(), 0) == ssize_t(text.size());
    }

    std::string text() const {
        std::string all(lseek(descriptor, 0, SEEK_END), '\0');
        return pread(descriptor, all.data(), all.size(), 0) < 0 ? std::strerror(errno) : all;
    }
};

std::string beside_library(const char *name) {
    Dl_info library;
    dladdr(reinterpret_cast<void *>(&beside_library), &library);
    std::string path = library.dli_fname;
    return path.substr(0, path.rfind('/') + 1) + name;
}

// Runs a command on the input, and gives all that it printed. Returns whether it succeeded.
bool run_command(const char *const *arguments, const std::string &input, std::string *output) {
    MemoryFile in, out;
    if (out.descriptor < 0 || !in.fill(input)) {
        *output = std::string("cannot make a file in memory: ") + std::strerror(errno);
        return false;
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, in.descriptor, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, out.descriptor, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, out.descriptor, STDERR_FILENO);
    pid_t child;
    int failure = posix_spawn(&child, arguments[0], &files, nullptr, const_cast<char *const *>(arguments), environ);
    posix_spawn_file_actions_destroy(&files);
    if (failure) {
        *output = std::string("cannot run ") + arguments[0] + ": " + std::strerror(failure);
        return false;
    }
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    *output = out.text();
    return status == 0;
}

}  // namespace

const program *translate(const std::string &ptx, const std::string &entry, const char *optimization,
                         std::string *error) {
    const char *chosen = std::getenv("SIMCUDA_CACHE");
    std::string translator = beside_library("translate"), cache = chosen && *chosen ? chosen : beside_library("cache"),
                output;
    const char *arguments[] = {translator.c_str(), cache.c_str(), entry.c_str(), optimization, nullptr};
    if (!run_command(arguments, ptx, &output)) {
        *error = entry + ": " + output.substr(0, output.find_last_not_of('\n') + 1);
        return nullptr;
    }
    void *library = dlopen(output.c_str(), RTLD_NOW | RTLD_LOCAL);
    void *code = library ? dlsym(library, "program") : nullptr;
    if (!code) *error = entry + ": " + dlerror();
    return static_cast<const program *>(code);
}

}  // namespace simcuda
