#pragma once

#include "schedule.h"

namespace simcuda::driver {

struct Stream : Object {
    static constexpr const char *noun = "stream";
    const char *count_name() const override { return "streams"; }

    static inline uint64_t made = 0;
    const uint64_t id = ++made;
    std::shared_ptr<Step> last;
};

// The stream that a handle stands for, which may be a default one.
std::shared_ptr<Stream> get_stream(CUstream);

// Queues a step that follows the stream's earlier ones and `after`.
std::shared_ptr<Step> enqueue(Stream &, std::shared_ptr<const Work>, Steps after = {});

// Queues a copy or a kernel.
void submit(CUstream, Work);

}  // namespace simcuda::driver
