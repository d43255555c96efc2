// Thread-local capture of streams into graphs.
#pragma once

#include "schedule.h"

namespace simcuda::driver {

struct Stream;

struct Node {
    std::shared_ptr<const Work> work;  // null for a node that only orders others
    uint64_t lane;
    std::vector<size_t> after;  // earlier nodes
};

struct Capture {
    std::vector<std::shared_ptr<Stream>> streams;  // the origin first; none once it has ended
    std::vector<Node> nodes;
    std::vector<size_t> forks;  // the node at which each stream but the origin came in
    bool invalidated = false;
};

// The capture that the calling thread has begun, or null.
std::shared_ptr<Capture> thread_capture();
void end_thread_capture();

// Refuses a call, and invalidates the capture whose rules it breaks.
[[noreturn]] void refuse(Capture &, CUresult code, const char *reason);

// These take the place of queuing, for a stream that is capturing. An event is the node that it follows.
void capture_work(Stream &, std::shared_ptr<const Work>);
size_t capture_event(Stream &);

// Makes a stream, capturing or not, wait for a captured event.
void wait_for_node(const std::shared_ptr<Stream> &, const std::shared_ptr<Capture> &, size_t node);

}  // namespace simcuda::driver
