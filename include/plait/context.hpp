// What a custom operator sees. Include plait.hpp, of which this is a part.
#ifndef PLAIT_CONTEXT_HPP
#define PLAIT_CONTEXT_HPP

#include <exception>
#include <functional>
#include <mutex>
#include <string>

#include "value.hpp"

namespace plait {

// One call of a custom operator, on one node. All the memory that it gives ends with that call.
class Context {
public:
    explicit Context(plait_context *handle) : handle_(handle) {}

    size_t input_count() const { return detail::result<size_t>(plait_context_input_count, get()); }
    size_t output_count() const { return detail::result<size_t>(plait_context_output_count, get()); }

    // One that is absent has type 0.
    Tensor input(size_t index) const {
        return Tensor(detail::result<plait_tensor>(plait_context_input, get(), index));
    }
    Tensor attribute(const std::string &name) const {
        return Tensor(detail::result<plait_tensor>(plait_context_attribute, get(), detail::c_str(name)));
    }

    // Makes an output, whose memory is not zeroed.
    void *output(size_t index, plait_type type, const Shape &shape) const {
        return detail::result<void *>(plait_context_output, get(), index, type, shape.data(), shape.size());
    }
    template <class T> T *output(size_t index, const Shape &shape) const {
        return static_cast<T *>(output(index, type_of<T>, shape));
    }

    void *scratch(size_t bytes) const { return detail::result<void *>(plait_context_scratch, get(), bytes); }

    // Calls `body` for each index below `count`, on the session's threads, and rethrows its first exception.
    void parallel(size_t count, const std::function<void(size_t)> &body) const {
        struct Loop {
            const std::function<void(size_t)> &body;
            std::mutex failing;
            std::exception_ptr failure;
        } loop{body, {}, {}};
        auto step = [](void *user_data, size_t index) {
            auto &self = *static_cast<Loop *>(user_data);
            try {
                self.body(index);
            } catch (...) {
                std::lock_guard lock(self.failing);
                if (!self.failure) self.failure = std::current_exception();
            }
        };
        check(plait_context_parallel(get(), count, step, &loop));
        if (loop.failure) std::rethrow_exception(loop.failure);
    }

    // Throws if the run was stopped.
    void check_stop() const { check(plait_context_check_stop(get())); }

    plait_context *get() const { return handle_; }

private:
    plait_context *handle_;
};

}  // namespace plait

#endif  // PLAIT_CONTEXT_HPP
