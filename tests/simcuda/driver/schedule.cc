#include "schedule.h"

#include <algorithm>
#include <unordered_set>

namespace simcuda::driver {
namespace {

using StepSet = std::unordered_set<const Step *>;

auto &ready = *new Steps;
auto &pending_work = *new StepSet;
auto &work_by_stream = *new std::map<uint64_t, int>;  // of busy streams only
uint64_t draws = 0;
uint64_t priorities = 0;

// The finalizer of SplitMix64.
uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

bool one_in(int n) { return draw() % n == 0; }

// Whether to run a step that nobody has asked for. Late work exposes most missing waits; early work exposes
// a host that still reads what it has let the device overwrite.
bool eager() { return state.settings.seed % 2 && one_in(state.settings.seed % 4 == 1 ? 16 : 2); }

// A lane keeps its priority for many steps, and so gets far ahead of another, as it hardly would if each step
// were drawn afresh. Seeds 0 and 2 leave nothing to chance: between them, each of any two lanes goes first.
uint64_t priority(const Step &step) {
    switch (state.settings.seed) {
    case 0: return step.lane;
    case 2: return ~step.lane;
    default: return mix(step.lane + priorities);
    }
}

// The ready step of highest priority, among `wanted` if that is given; or null.
std::shared_ptr<Step> pick(const StepSet *wanted) {
    if (one_in(32)) priorities = draw();
    std::shared_ptr<Step> best;
    for (auto &step : ready) {
        if ((wanted && !wanted->count(step.get())) || (step->work && state.settings.hold)) continue;
        if (!best || priority(*step) > priority(*best)) best = step;
    }
    return best;
}

void retire(std::shared_ptr<Step> step) {
    ready.erase(std::find(ready.begin(), ready.end(), step));
    if (step->work) {
        pending_work.erase(step.get());
        state.counts.pending--;
        if (--work_by_stream[step->stream] == 0) work_by_stream.erase(step->stream);
    }
    for (auto &next : step->successors)
        if (--next->unmet == 0) ready.push_back(next);
    step->done = true;
    step->time = std::chrono::steady_clock::now();
    step->work.reset();
    step->after.clear();
    step->successors.clear();
}

void execute(const std::shared_ptr<Step> &step) {
    if (step->work && !step->context->poison) {
        std::string reason;
        step->context->poison = step->work->run(&reason);
        if (step->context->poison) violation(step->work->name + " faulted: " + reason);
    }
    retire(step);
}

void run_unasked() {
    while (eager()) {
        auto step = pick(nullptr);
        if (!step) return;
        execute(step);
    }
}

// A step and all unfinished ones that precede it.
StepSet needed_by(const Step &target) {
    StepSet needed{&target};
    std::vector<const Step *> open{&target};
    while (!open.empty()) {
        const Step *step = open.back();
        open.pop_back();
        for (auto &before : step->after)
            if (before && !before->done && needed.insert(before.get()).second) open.push_back(before.get());
    }
    return needed;
}

// Runs toward a step until it is done, a hold is in the way, or `budget` copies and kernels have run.
void run_toward(const Step &target, int64_t budget) {
    StepSet needed = needed_by(target);
    priorities = draw();
    while (!target.done) {
        auto step = pick(&needed);
        if (!step || (step->work && budget-- == 0)) return;
        execute(step);
        run_unasked();
    }
}

}  // namespace

std::shared_ptr<Step> schedule(Step description) {
    auto step = std::make_shared<Step>(std::move(description));
    for (auto &before : step->after) {
        if (!before || before->done) continue;
        before->successors.push_back(step);
        step->unmet++;
    }
    if (step->unmet == 0) ready.push_back(step);
    if (step->work) {
        Counts &counts = state.counts;
        pending_work.insert(step.get());
        counts.pending++;
        work_by_stream[step->stream]++;
        counts.peak_busy_streams = std::max<int64_t>(counts.peak_busy_streams, work_by_stream.size());
    }
    run_unasked();
    return step;
}

void complete(std::shared_ptr<Step> step) {
    if (!step) return;
    for (run_toward(*step, INT64_MAX); !step->done; run_toward(*step, INT64_MAX)) {
        if (step->context->poison) break;
        state.counts.blocked++;
        state.settings_changed.wait(state.lock);
        state.counts.blocked--;
    }
    if (step->context->poison) fail(step->context->poison);
}

void advance(std::shared_ptr<Step> step) {
    run_toward(*step, draw() % 2);
    if (step->context->poison) fail(step->context->poison);
}

int discard_work(const Context &context) {
    int discarded = 0;
    for (size_t i = 0; i < ready.size();) {
        if (ready[i]->context != &context) {
            i++;
            continue;
        }
        discarded += ready[i]->work != nullptr;
        retire(ready[i]);
    }
    return discarded;
}

const Work *pending_user(uint64_t start, size_t size) {
    for (const Step *step : pending_work)
        for (uint64_t address : step->work->addresses)
            if (address - start < size) return step->work.get();
    return nullptr;
}

void reseed() { draws = priorities = 0; }

uint64_t draw() { return mix(mix(state.settings.seed) + ++draws * 0x9e3779b97f4a7c15); }

}  // namespace simcuda::driver
