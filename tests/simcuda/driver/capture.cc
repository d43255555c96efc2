// Capture, and the graphs that it makes.
#include "stream.h"

namespace simcuda::driver {
namespace {

struct Graph : Object {
    static constexpr const char *noun = "graph";
    const char *count_name() const override { return "graphs"; }

    std::vector<Node> nodes;
};

struct Executable : Object {
    static constexpr const char *noun = "executable graph";
    const char *count_name() const override { return "graphs"; }

    std::vector<Node> nodes;
    std::shared_ptr<Step> last_launch;
};

thread_local std::shared_ptr<Capture> begun;

void check_usable(const std::shared_ptr<Capture> &capture) {
    if (capture->invalidated) fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    if (capture != begun) violation("the stream is being captured by another thread");
}

void add_node(Stream &stream, std::shared_ptr<const Work> work, std::vector<size_t> after) {
    stream.last_node = stream.capture->nodes.size();
    stream.capture->nodes.push_back({std::move(work), stream.id, std::move(after)});
}

void enter(const std::shared_ptr<Stream> &stream, const std::shared_ptr<Capture> &capture, std::vector<size_t> after) {
    stream->capture = capture;
    capture->streams.push_back(stream);
    add_node(*stream, nullptr, std::move(after));
}

// Whether the origin has waited for every fork, and for all work.
bool joined(const Capture &capture) {
    std::vector<bool> awaited(capture.nodes.size());
    awaited[capture.streams.front()->last_node] = true;
    for (size_t i = capture.nodes.size(); i-- > 0;) {
        if (!awaited[i] && capture.nodes[i].work) return false;
        if (!awaited[i]) continue;
        for (size_t before : capture.nodes[i].after) awaited[before] = true;
    }
    for (size_t fork : capture.forks)
        if (!awaited[fork]) return false;
    return true;
}

}  // namespace

std::shared_ptr<Capture> thread_capture() { return begun; }

void end_thread_capture() {
    for (auto &stream : begun->streams) stream->capture.reset();
    *begun = {};
    begun.reset();
}

void refuse(Capture &capture, CUresult code, const char *reason) {
    capture.invalidated = true;
    refuse(code, reason);
}

void capture_work(Stream &stream, std::shared_ptr<const Work> work) {
    check_usable(stream.capture);
    add_node(stream, std::move(work), {stream.last_node});
}

size_t capture_event(Stream &stream) {
    check_usable(stream.capture);
    return stream.last_node;
}

void wait_for_node(const std::shared_ptr<Stream> &stream, const std::shared_ptr<Capture> &capture, size_t node) {
    if (capture->streams.empty())
        refuse(CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capture that has ended");
    if (stream->capture && stream->capture != capture)
        refuse(*capture, CUDA_ERROR_STREAM_CAPTURE_MERGE, "the event is from another capture");
    if (capture != begun) refuse(*capture, CUDA_ERROR_CAPTURED_EVENT, "the event is from another thread's capture");
    if (stream == get_stream(CU_STREAM_LEGACY))
        refuse(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream cannot be captured");
    check_usable(capture);
    if (stream->capture) return add_node(*stream, nullptr, {stream->last_node, node});
    enter(stream, capture, {node});
    capture->forks.push_back(stream->last_node);
}

}  // namespace simcuda::driver

using namespace simcuda::driver;

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
    return call(__func__, in_context, [&] {
        auto stream = get_stream(handle);
        require(mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, "only thread-local capture is simulated");
        if (stream == get_stream(CU_STREAM_LEGACY))
            refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the legacy stream cannot be captured");
        if (stream->capture || begun) refuse(CUDA_ERROR_ILLEGAL_STATE, "the stream or the thread is capturing already");
        begun = std::make_shared<Capture>();
        enter(stream, begun, {});
    });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph_handle) {
    if (graph_handle) *graph_handle = nullptr;
    return call(__func__, in_context | allocates | ends_capture, [&] {
        CUgraph &result = out(graph_handle);
        auto stream = get_stream(handle);
        auto capture = stream->capture;
        if (!capture) refuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is not capturing");
        if (capture != begun)
            refuse(*capture, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "the capture began on another thread");
        if (stream != capture->streams.front())
            refuse(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream");
        if (capture->invalidated) fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        if (!joined(*capture)) refuse(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a forked stream has not joined the origin");

        auto graph = std::make_shared<Graph>();
        graph->nodes = std::move(capture->nodes);
        result = static_cast<CUgraph>(new_handle(graph));
        end_thread_capture();
    });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph, unsigned long long flags) {
    return call(__func__, in_context | outside_capture | allocates, [&] {
        CUgraphExec &result = out(handle);
        require(flags == 0, "a flag is not simulated");
        auto executable = std::make_shared<Executable>();
        executable->nodes = get<Graph>(graph)->nodes;
        result = static_cast<CUgraphExec>(new_handle(executable));
    });
}

CUresult cuGraphDestroy(CUgraph handle) {
    return call(__func__, in_context | outside_capture, [&] { destroy<Graph>(handle); });
}

CUresult cuGraphExecDestroy(CUgraphExec handle) {
    return call(__func__, in_context | outside_capture, [&] { destroy<Executable>(handle); });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
    return call(__func__, in_context | outside_capture, [&] {
        auto executable = get<Executable>(handle);
        auto stream = get_stream(stream_handle);
        if (stream->capture) refuse(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is capturing");

        // A graph never overlaps itself, whatever the streams.
        auto start = enqueue(*stream, nullptr, {executable->last_launch});
        Steps steps;
        for (const Node &node : executable->nodes) {
            Steps after;
            for (size_t before : node.after) after.push_back(steps[before]);
            if (after.empty()) after.push_back(start);
            steps.push_back(schedule({node.work, &current(), stream->id, node.lane, std::move(after)}));
            state.counts.graph_kernels += node.work && node.work->kernel;
        }
        executable->last_launch = enqueue(*stream, nullptr, std::move(steps));
        state.counts.graph_launches++;
    });
}
