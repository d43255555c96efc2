// Queued work is a graph of steps, which run on whichever thread asks for them, in an order that the seed picks.
#pragma once

#include <chrono>
#include <vector>

#include "call.h"

namespace simcuda::driver {

// A copy or a kernel, with its arguments.
struct Work {
    std::string name;
    bool kernel;
    std::vector<uint64_t> addresses;  // or what may be such
    // Returns the error that poisons the context, and says why; or success.
    std::function<CUresult(std::string *reason)> run;
};

struct Step;
using Steps = std::vector<std::shared_ptr<Step>>;

struct Step {
    std::shared_ptr<const Work> work;  // null for a step that only orders others
    Context *context;
    uint64_t stream;  // in which it is queued
    uint64_t lane;    // steps of one lane gain and lose priority together
    Steps after;      // may hold nulls; cleared when it is done

    bool done = false;
    std::chrono::steady_clock::time_point time{};  // when it was done
    int unmet = 0;
    Steps successors{};
};

std::shared_ptr<Step> schedule(Step);

// Runs what must precede a step, and the step, if there is one. Fails if its context is then poisoned.
void complete(std::shared_ptr<Step>);

// The same, but it never blocks, and runs at most one copy or kernel of those.
void advance(std::shared_ptr<Step>);

// Forgets all work of a context, and returns how many copies and kernels that was.
int discard_work(const Context &);

// Work that has not run and names an address in the range, or null.
const Work *pending_user(uint64_t start, size_t size);

void reseed();
uint64_t draw();

}  // namespace simcuda::driver
