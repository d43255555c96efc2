// Graphs of kernels.
#include <algorithm>

#include "memory.h"
#include "module.h"
#include "stream.h"

using namespace simcuda::driver;

namespace {

struct Node {
    std::shared_ptr<const Work> work;
    std::vector<size_t> after;  // earlier nodes
};

struct Graph : Object {
    static constexpr const char *noun = "graph";
    const char *count_name() const override { return "graphs"; }

    std::vector<Node> nodes;
    std::map<CUgraphNode, size_t> indices;
};

struct Executable : Object {
    static constexpr const char *noun = "executable graph";
    const char *count_name() const override { return "graphs"; }

    std::vector<Node> nodes;
    std::shared_ptr<Step> last_launch;
};

}  // namespace

CUresult cuGraphCreate(CUgraph *handle, unsigned flags) {
    return call(__func__, in_context | allocates, [&] {
        CUgraph &result = out(handle);
        require(flags == 0, "the flags are not 0");
        result = static_cast<CUgraph>(new_handle(std::make_shared<Graph>()));
    });
}

CUresult cuGraphAddKernelNode(CUgraphNode *handle, CUgraph graph_handle, const CUgraphNode *dependencies, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS *launch) {
    return call(__func__, in_context | allocates, [&] {
        CUgraphNode &result = out(handle);
        auto graph = get<Graph>(graph_handle);
        require(launch && (dependencies || count == 0), "the launch or the dependencies are null");
        Node node{std::make_shared<const Work>(kernel_work(*launch)), {}};
        for (size_t i = 0; i < count; i++) {
            require(graph->indices.count(dependencies[i]), "a dependency is no node of the graph");
            require(std::count(dependencies, dependencies + i, dependencies[i]) == 0, "a dependency is listed twice");
            node.after.push_back(graph->indices[dependencies[i]]);
        }
        result = reinterpret_cast<CUgraphNode>(reserve(8, 8));
        graph->indices[result] = graph->nodes.size();
        graph->nodes.push_back(std::move(node));
    });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph, unsigned long long flags) {
    return call(__func__, in_context | allocates, [&] {
        CUgraphExec &result = out(handle);
        require(flags == 0, "a flag is not simulated");
        auto executable = std::make_shared<Executable>();
        executable->nodes = get<Graph>(graph)->nodes;
        result = static_cast<CUgraphExec>(new_handle(executable));
    });
}

CUresult cuGraphDestroy(CUgraph handle) {
    return call(__func__, in_context, [&] { destroy<Graph>(handle); });
}

CUresult cuGraphExecDestroy(CUgraphExec handle) {
    return call(__func__, in_context, [&] { destroy<Executable>(handle); });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
    return call(__func__, in_context, [&] {
        auto executable = get<Executable>(handle);
        auto stream = get_stream(stream_handle);

        // A graph never overlaps itself, whatever the streams.
        auto start = enqueue(*stream, nullptr, {executable->last_launch});
        Steps steps;
        for (const Node &node : executable->nodes) {
            Steps after{start};
            for (size_t before : node.after) after.push_back(steps[before]);
            // Each node is a lane, so that the seed may order any two that are independent.
            steps.push_back(schedule({node.work, &current(), stream->id, stream->id + steps.size(), std::move(after)}));
        }
        state.counts.graph_kernels += steps.size();
        state.counts.graph_launches++;
        executable->last_launch = enqueue(*stream, nullptr, std::move(steps));
    });
}
