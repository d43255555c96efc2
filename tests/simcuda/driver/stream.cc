// Streams and events.
#include "stream.h"

namespace simcuda::driver {
namespace {

struct Event : Object {
    static constexpr const char *noun = "event";
    const char *count_name() const override { return "events"; }

    bool timed = true;
    std::shared_ptr<Step> step;  // of its last record
};

struct DefaultStreams {
    std::shared_ptr<Stream> legacy = std::make_shared<Stream>();
    std::map<uint64_t, std::shared_ptr<Stream>> by_thread;
};

DefaultStreams &default_streams() {
    static auto &all = *new std::map<const Context *, DefaultStreams>;
    return all[&current()];
}

// Unlike the system's, it is never given to a later thread.
uint64_t thread_number() {
    static uint64_t threads = 0;
    thread_local uint64_t number = ++threads;
    return number;
}

// The legacy stream and the per-thread ones wait for each other.
void add_implicit_waits(const Stream &stream, Steps &after) {
    DefaultStreams &defaults = default_streams();
    for (auto &[thread, other] : defaults.by_thread) {
        if (&stream == defaults.legacy.get()) after.push_back(other->last);
        if (&stream == other.get()) after.push_back(defaults.legacy->last);
    }
}

// The step of an event that the host asks about. Null, with a violation, if it was never recorded.
std::shared_ptr<Step> recorded_step(const Event &event) {
    if (!event.step) violation("the event has never been recorded");
    return event.step;
}

bool drop_this_wait() {
    if (state.settings.drop_wait <= 0 || --state.settings.drop_wait > 0) return false;
    state.counts.dropped_waits++;
    return true;
}

}  // namespace

std::shared_ptr<Stream> get_stream(CUstream handle) {
    if (!handle || handle == CU_STREAM_LEGACY) return default_streams().legacy;
    if (handle != CU_STREAM_PER_THREAD) return get<Stream>(handle);
    auto &stream = default_streams().by_thread[thread_number()];
    if (!stream) stream = std::make_shared<Stream>();
    return stream;
}

std::shared_ptr<Step> enqueue(Stream &stream, std::shared_ptr<const Work> work, Steps after) {
    after.push_back(stream.last);
    add_implicit_waits(stream, after);
    return stream.last = schedule({std::move(work), &current(), stream.id, stream.id, std::move(after)});
}

void submit(CUstream handle, Work description) {
    auto stream = get_stream(handle);
    auto work = std::make_shared<const Work>(std::move(description));
    state.counts.direct_kernels += work->kernel;
    enqueue(*stream, work);
}

}  // namespace simcuda::driver

using namespace simcuda::driver;

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
    return call(__func__, in_context | allocates, [&] {
        CUstream &result = out(handle);
        require(flags == CU_STREAM_NON_BLOCKING, "only non-blocking streams are simulated");
        result = static_cast<CUstream>(new_handle(std::make_shared<Stream>()));
    });
}

CUresult cuStreamDestroy(CUstream handle) {
    return call(__func__, in_context, [&] { destroy<Stream>(handle); });
}

CUresult cuStreamSynchronize(CUstream handle) {
    return call(__func__, in_context, [&] { complete(enqueue(*get_stream(handle), nullptr)); });
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent event_handle, unsigned flags) {
    return call(__func__, in_context, [&] {
        auto stream = get_stream(stream_handle);
        auto event = get<Event>(event_handle);
        require(flags == CU_EVENT_WAIT_DEFAULT, "a flag is not simulated");
        if (drop_this_wait()) return;
        if (auto step = recorded_step(*event)) enqueue(*stream, nullptr, {step});
    });
}

CUresult cuEventCreate(CUevent *handle, unsigned flags) {
    return call(__func__, in_context | allocates, [&] {
        CUevent &result = out(handle);
        require(!(flags & ~(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING)), "a flag is not simulated");
        auto event = std::make_shared<Event>();
        event->timed = !(flags & CU_EVENT_DISABLE_TIMING);
        result = static_cast<CUevent>(new_handle(event));
    });
}

CUresult cuEventDestroy(CUevent handle) {
    return call(__func__, in_context, [&] { destroy<Event>(handle); });
}

CUresult cuEventRecord(CUevent event_handle, CUstream stream_handle) {
    return call(__func__, in_context, [&] {
        auto event = get<Event>(event_handle);
        event->step = enqueue(*get_stream(stream_handle), nullptr);
    });
}

CUresult cuEventQuery(CUevent handle) {
    bool done = true;
    CUresult result = call(__func__, in_context, [&] {
        auto step = recorded_step(*get<Event>(handle));
        if (!step) return;
        advance(step);
        done = step->done;
    });
    return done ? result : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent handle) {
    return call(__func__, in_context, [&] { complete(recorded_step(*get<Event>(handle))); });
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start_handle, CUevent end_handle) {
    return call(__func__, in_context, [&] {
        auto time_of = [](CUevent handle) {
            auto event = get<Event>(handle);
            if (!event->timed) refuse(CUDA_ERROR_INVALID_HANDLE, "the event was made without timing");
            auto step = recorded_step(*event);
            if (!step) fail(CUDA_ERROR_INVALID_HANDLE);
            if (!step->done) fail(CUDA_ERROR_NOT_READY);
            return step->time;
        };
        auto start = time_of(start_handle), end = time_of(end_handle);
        out(milliseconds) = std::chrono::duration<float, std::milli>(end - start).count();
    });
}
