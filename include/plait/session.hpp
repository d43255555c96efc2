// Models, and running them. Include plait.hpp, of which this is a part.
#ifndef PLAIT_SESSION_HPP
#define PLAIT_SESSION_HPP

#include <exception>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "options.hpp"
#include "run.hpp"

namespace plait {

// An input or an output, as in plait_port.
struct Port {
    std::string name, type_name;
    plait_type type;
    std::optional<Shape> shape;  // none if the model does not say; -1 for a size that may change
    std::vector<std::string> size_names;
    std::vector<float> scales;
    std::vector<int64_t> zero_points;
    size_t quantized_axis;
};

// What a file says about its model, as in plait_metadata.
struct Metadata {
    std::string producer, graph_name, domain, description, graph_description;
    int64_t version;
    std::map<std::string, std::string> custom;
};

// A model that is ready to run, on any number of threads at once. Copies share it, and the last
// to go waits for its runs.
class Session {
public:
    // Is given a failure, or else the outputs. It is called on one of Plait's threads, and must not throw.
    using Callback = std::function<void(std::exception_ptr, std::vector<Value>)>;

    explicit Session(const std::string &path, const Options &options = {})
        : Session(detail::result<plait_session *>(plait_session_open, detail::c_str(path), options.get()),
                  options.operators_) {}

    static Session from_bytes(const void *model, size_t bytes, const Options &options = {}) {
        return {detail::result<plait_session *>(plait_session_open_bytes, model, bytes, options.get()),
                options.operators_};
    }

    const std::vector<Port> &inputs() const { return shared_->inputs; }
    const std::vector<Port> &outputs() const { return shared_->outputs; }

    Metadata metadata() const {
        auto c = detail::result<plait_metadata>(plait_session_metadata, get());
        Metadata all{c.producer, c.graph_name, c.domain, c.description, c.graph_description, c.version, {}};
        for (size_t i = 0; i < c.custom_count; i++) {
            all.custom[c.custom_keys[i]].assign(c.custom_values[i].data, c.custom_values[i].bytes);
        }
        return all;
    }

    std::vector<std::string> entry_names() const {
        const char *const *names;
        size_t count = detail::result<size_t>(plait_session_entry_names, get(), &names);
        return std::vector<std::string>(names, names + count);
    }

    Session entry(const std::string &name) const {
        return {detail::result<plait_session *>(plait_session_entry, get(), detail::c_str(name)), shared_->operators};
    }

    // Makes a state of the model's variables, which also feeds each {output, input} back.
    State state(const std::vector<std::pair<std::string, std::string>> &pairs = {}) const {
        std::vector<const char *> from, to;
        for (auto &[output, input] : pairs) from.push_back(detail::c_str(output)), to.push_back(detail::c_str(input));
        return {detail::result<plait_state *>(plait_state_create, get(), from.data(), to.data(), pairs.size()),
                {pairs.begin(), pairs.end()}};
    }

    std::vector<Value> run(Inputs inputs, Outputs outputs = {}, const RunOptions *options = nullptr) const {
        auto run = prepare(std::move(inputs), std::move(outputs), options);
        run.ask(plait_session_run, get());
        return run.take(run.results.data());
    }

    // Starts a run, which keeps its values. The memory that they borrow must last until it ends.
    void run_async(Inputs inputs, Outputs outputs, const RunOptions *options, Callback callback) const {
        using Job = std::pair<detail::Run, Callback>;
        auto finish = [](void *user_data, plait_status *status, plait_value *const *left, size_t) noexcept {
            std::unique_ptr<Job> job(static_cast<Job *>(user_data));
            std::exception_ptr failure;
            std::vector<Value> results;
            try {
                check(status);
                results = job->first.take(left);
            } catch (...) {
                failure = std::current_exception();
            }
            job->second(failure, std::move(results));
        };
        auto job = std::make_unique<Job>(prepare(std::move(inputs), std::move(outputs), options), std::move(callback));
        job->first.ask(plait_session_run_async, get(), +finish, job.get());
        static_cast<void>(job.release());
    }

    std::future<std::vector<Value>> run_async(Inputs inputs, Outputs outputs = {},
                                              const RunOptions *options = nullptr) const {
        auto promise = std::make_shared<std::promise<std::vector<Value>>>();
        auto future = promise->get_future();
        run_async(std::move(inputs), std::move(outputs), options, [promise](auto failure, auto results) {
            failure ? promise->set_exception(failure) : promise->set_value(std::move(results));
        });
        return future;
    }

    // The device in use, and why any that were listed before it are not, or "".
    std::string device() const {
        const char *name;
        check(plait_session_device(get(), &name, nullptr));
        return name;
    }
    std::string device_fallback() const {
        const char *name;
        return detail::result<const char *>(plait_session_device, get(), &name);
    }

    plait_usage usage() const { return detail::result<plait_usage>(plait_session_usage, get()); }
    void trim() const { check(plait_session_trim(get())); }
    std::string end_trace() const { return detail::result<const char *>(plait_session_end_trace, get()); }

    plait_session *get() const { return shared_->handle.get(); }

private:
    friend class Queue;
    struct Shared {
        Options::Operators operators;  // outlive the handle
        detail::Handle<plait_session, plait_session_release> handle;
        std::vector<Port> inputs, outputs;
    };

    Session(plait_session *handle, const Options::Operators &operators)
        : shared_(new Shared{operators, decltype(Shared::handle)(handle), {}, {}}) {
        shared_->inputs = ports(plait_session_input_count, plait_session_input);
        shared_->outputs = ports(plait_session_output_count, plait_session_output);
    }

    template <class Count, class Describe> std::vector<Port> ports(Count count, Describe describe) const {
        std::vector<Port> all;
        for (size_t i = 0, n = detail::result<size_t>(count, get()); i < n; i++) {
            auto c = detail::result<plait_port>(describe, get(), i);
            auto &port = all.emplace_back(Port{c.name, c.type_name, c.type, {}, {}, {}, {}, c.quantized_axis});
            if (c.rank >= 0) port.shape.emplace(c.shape, c.shape + c.rank);
            if (c.rank >= 0) port.size_names.assign(c.size_names, c.size_names + c.rank);
            port.scales.assign(c.scales, c.scales + c.scale_count);
            port.zero_points.assign(c.zero_points, c.zero_points + c.scale_count);
        }
        return all;
    }

    detail::Run prepare(Inputs inputs, Outputs wanted, const RunOptions *options) const {
        detail::Run run{std::move(inputs), std::move(wanted), options ? options->get() : nullptr, {}};
        for (auto &output : run.outputs) run.results.push_back(output.into ? output.into->get() : nullptr);
        if (!run.outputs.empty()) return run;
        for (auto &port : outputs()) {
            bool carried = options && options->state_ && options->state_->pairs_.count(port.name);
            if (!carried) run.results.push_back(nullptr);
        }
        return run;
    }

    std::shared_ptr<Shared> shared_;
};

// Throws, with the cause, unless a device such as "cuda" can be used.
inline void check_device(const std::string &device) { check(plait_device_check(detail::c_str(device))); }

// Writes a model file as a .plait file.
inline void convert(const std::string &source, const std::string &destination, const Options &options = {},
                    bool prepared = true) {
    check(plait_convert(detail::c_str(source), detail::c_str(destination), options.get(), prepared));
}

// Cuts a model file into .plait files in a folder, and returns their paths in the order that they
// run. They share its "cost" or its "weights" evenly, at the given free sizes.
inline std::vector<std::string> split(const std::string &source, const std::string &folder, size_t stages,
                                      const std::string &balance = "cost",
                                      const std::map<std::string, int64_t> &sizes = {},
                                      const Options &options = {}, bool prepared = true) {
    std::vector<const char *> names;
    std::vector<int64_t> values;
    for (auto &[name, size] : sizes) names.push_back(detail::c_str(name)), values.push_back(size);
    check(plait_split(detail::c_str(source), detail::c_str(folder), stages, detail::c_str(balance), names.data(),
                      values.data(), sizes.size(), options.get(), prepared));
    std::vector<std::string> paths;
    for (size_t i = 0; i < stages; i++)
        paths.push_back(folder + "/stage-" + std::to_string(i) + "-of-" + std::to_string(stages) + ".plait");
    return paths;
}

}  // namespace plait

#endif  // PLAIT_SESSION_HPP
