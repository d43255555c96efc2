// Plait for C++17: plait.h, which is the reference, with objects that release their handles, and
// with exceptions. Each object's `get` gives its handle, for use with the C functions.
#ifndef PLAIT_HPP
#define PLAIT_HPP

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "plait.h"

namespace plait {

inline std::string version() { return plait_version(); }

// ---- Errors ----

// A failure. It changes nothing, and every object stays usable.
class Error : public std::runtime_error {
public:
    Error(plait_code code, const std::string &message) : std::runtime_error(message), code_(code) {}
    plait_code code() const noexcept { return code_; }

private:
    plait_code code_;
};

// Throws the failure that a C function has returned, if any, and releases it.
inline void check(plait_status *status) {
    if (!status) return;
    std::unique_ptr<plait_status, void (*)(plait_status *)> owned(status, plait_status_release);
    throw Error(plait_status_code(status), plait_status_message(status));
}

namespace detail {

template <class T, void (*release)(T *)> struct Releaser {
    void operator()(T *handle) const { release(handle); }
};
template <class T, void (*release)(T *)> using Handle = std::unique_ptr<T, Releaser<T, release>>;

// Calls a C function, and returns what it stores through its last parameter.
template <class T, class Function, class... Arguments> T result(Function function, Arguments... arguments) {
    T stored{};
    if constexpr (std::is_class_v<T>) stored.struct_size = sizeof stored;
    check(function(arguments..., &stored));
    return stored;
}

// C would take a string with a zero byte for a shorter one.
inline const char *c_str(const std::string &text) {
    if (text.find('\0') == text.npos) return text.c_str();
    throw Error(PLAIT_INVALID_ARGUMENT, '"' + std::string(text.c_str()) + "...\" holds a zero byte");
}

template <class T> constexpr plait_type type_of() {
    if constexpr (std::is_same_v<T, float>) return PLAIT_FLOAT32;
    else if constexpr (std::is_same_v<T, double>) return PLAIT_FLOAT64;
    else if constexpr (std::is_same_v<T, bool>) return PLAIT_BOOL;
    else if constexpr (std::is_same_v<T, plait_string>) return PLAIT_STRING;
    else {
        static_assert(std::is_integral_v<T> && sizeof(T) <= 8, "specialize plait::type_of for this type");
        constexpr plait_type types[2][4] = {{PLAIT_UINT8, PLAIT_UINT16, PLAIT_UINT32, PLAIT_UINT64},
                                            {PLAIT_INT8, PLAIT_INT16, PLAIT_INT32, PLAIT_INT64}};
        return types[std::is_signed_v<T>][sizeof(T) == 8 ? 3 : sizeof(T) / 2];
    }
}

}  // namespace detail

// ---- Values ----

// The plait_type of an element. Specialize it for a type of your own, such as a 16-bit float.
template <class T> inline constexpr plait_type type_of = detail::type_of<T>();

// Borrowed elements.
template <class T> class Span {
public:
    Span(T *data, size_t size) : data_(data), size_(size) {}
    T *data() const { return data_; }
    size_t size() const { return size_; }
    T *begin() const { return data_; }
    T *end() const { return data_ + size_; }
    T &operator[](size_t i) const { return data_[i]; }

private:
    T *data_;
    size_t size_;
};

using Shape = std::vector<int64_t>;

// Describes a tensor or a container, whose memory it borrows.
class Tensor {
public:
    explicit Tensor(const plait_tensor &described) : c_(described) {}

    plait_type type() const { return c_.type; }
    Shape shape() const { return Shape(c_.shape, c_.shape + c_.rank); }
    void *data() const { return c_.data; }
    size_t bytes() const { return c_.bytes; }
    std::string_view device() const { return c_.device; }

    // Throws unless the elements are of type T, and lie on the host.
    template <class T> Span<const T> elements() const {
        if (device() != "cpu") {
            throw Error(PLAIT_INVALID_ARGUMENT, "the tensor lies on " + std::string(device()) + ": copy it to cpu");
        }
        if (type() == type_of<T>) return {static_cast<const T *>(data()), bytes() / sizeof(T)};
        throw Error(PLAIT_INVALID_ARGUMENT, "the tensor has the plait_type " + std::to_string(type()) +
                                                ", not " + std::to_string(type_of<T>));
    }

    std::vector<std::string_view> strings() const {
        std::vector<std::string_view> all;
        for (auto &each : elements<plait_string>()) all.emplace_back(each.data, each.bytes);
        return all;
    }

    // The items of a sequence, the keys and the values of a map, or the item of an optional, if any.
    std::vector<Tensor> items() const {
        std::vector<Tensor> all;
        for (size_t i = 0; i < c_.item_count; i++) all.emplace_back(*c_.items[i]);
        return all;
    }

private:
    plait_tensor c_;
};

// An input or an output of a run. Copies share it, and what it describes lasts as long as they do.
class Value : public Tensor {
public:
    // Takes over a handle, and keeps `memory` until that is released.
    explicit Value(plait_value *handle, std::shared_ptr<void> memory = nullptr)
        : Value(std::shared_ptr<plait_value>(handle, [memory](auto *h) { plait_value_release(h); })) {}

    // Borrows memory of any type, which must last for as long as the value is used.
    static Value wrap(plait_type type, const Shape &shape, const void *data, size_t bytes) {
        return Value(wrapped(type, shape, data, bytes));
    }

    // Borrows an array, a vector or a span. One that is moved in is kept, as are std::strings.
    template <class Elements> static Value wrap(const Shape &shape, Elements &&elements) {
        using T = std::decay_t<decltype(*std::data(elements))>;
        if constexpr (std::is_convertible_v<T, std::string_view>) {
            using Kept = std::pair<std::vector<std::string>, std::vector<plait_string>>;
            auto kept = std::make_shared<Kept>();
            for (auto &each : elements) kept->first.emplace_back(each);
            for (auto &each : kept->first) kept->second.push_back({each.data(), each.size()});
            return Value(wrapped(shape, kept->second), kept);
        } else if constexpr (std::is_lvalue_reference_v<Elements>) {
            return Value(wrapped(shape, elements));
        } else {
            auto kept = std::make_shared<std::remove_const_t<Elements>>(std::move(elements));
            return Value(wrapped(shape, *kept), kept);
        }
    }

    // Borrows numbers in the memory of a device, aligned to 16 bytes.
    static Value wrap_device(const std::string &device, plait_type type, const Shape &shape, const void *data,
                             size_t bytes) {
        return Value(detail::result<plait_value *>(plait_value_wrap_device, detail::c_str(device), type,
                                                   shape.data(), shape.size(), data, bytes));
    }

    // Copies a tensor of numbers to a device, or to "cpu".
    Value copy_to(const std::string &device) const {
        return Value(detail::result<plait_value *>(plait_value_copy, get(), detail::c_str(device)));
    }

    // Makes a container with a copy of the items. `type_name` is as in Port.
    static Value compose(const std::string &type_name, const std::vector<Value> &items) {
        std::vector<plait_value *> handles;
        for (auto &item : items) handles.push_back(item.get());
        return Value(detail::result<plait_value *>(plait_value_compose, detail::c_str(type_name),
                                                   handles.data(), handles.size()));
    }

    plait_value *get() const { return handle_.get(); }

private:
    explicit Value(std::shared_ptr<plait_value> handle)
        : Tensor(detail::result<plait_tensor>(plait_value_tensor, handle.get())), handle_(std::move(handle)) {}

    static plait_value *wrapped(plait_type type, const Shape &shape, const void *data, size_t bytes) {
        return detail::result<plait_value *>(plait_value_wrap, type, shape.data(), shape.size(), data, bytes);
    }

    template <class Elements> static plait_value *wrapped(const Shape &shape, Elements &elements) {
        using T = std::decay_t<decltype(*std::data(elements))>;
        return wrapped(type_of<T>, shape, std::data(elements), std::size(elements) * sizeof(T));
    }

    std::shared_ptr<plait_value> handle_;
};

// ---- Custom operators ----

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

// ---- Options and states ----

// Options for opening sessions.
class Options {
public:
    using Compute = std::function<void(const Context &)>;

    // Such as {{"threads", "2"}}.
    Options(std::initializer_list<std::pair<std::string, std::string>> settings = {})
        : handle_(detail::result<plait_options *>(plait_options_create)) {
        for (auto &[key, value] : settings) set(key, value);
    }

    Options &set(const std::string &key, const std::string &value) {
        check(plait_options_set(get(), detail::c_str(key), detail::c_str(value)));
        return *this;
    }

    // The sessions keep `compute`, and call it on several threads at once. An exception fails the run.
    Options &add_operator(const std::string &domain, const std::string &name,
                          const std::vector<plait_type> &output_types, Compute compute) {
        auto kept = operators_.emplace_back(std::make_shared<Compute>(std::move(compute)));
        plait_operator op{sizeof op, detail::c_str(domain), detail::c_str(name), output_types.data(),
                          output_types.size(), call, kept.get()};
        check(plait_options_add_operator(get(), &op));
        return *this;
    }

    plait_options *get() const { return handle_.get(); }

private:
    friend class Session;
    using Operators = std::vector<std::shared_ptr<Compute>>;

    static plait_status *call(void *compute, plait_context *context) try {
        (*static_cast<Compute *>(compute))(Context(context));
        return nullptr;
    } catch (const Error &error) {
        return plait_status_create(error.code(), error.what());
    } catch (const std::bad_alloc &error) {
        return plait_status_create(PLAIT_OUT_OF_MEMORY, error.what());
    } catch (const std::exception &error) {
        return plait_status_create(PLAIT_RUN_FAILED, error.what());
    } catch (...) {
        return plait_status_create(PLAIT_RUN_FAILED, "the operator threw what is no std::exception");
    }

    detail::Handle<plait_options, plait_options_release> handle_;
    Operators operators_;
};

// Values that are carried from each run to the next. Session::state makes one. Copies share it.
class State {
public:
    void reset() const { check(plait_state_reset(get())); }
    plait_state *get() const { return handle_.get(); }

private:
    friend class Session;
    State(plait_state *handle, std::map<std::string, std::string> pairs)
        : handle_(handle, plait_state_release), pairs_(std::move(pairs)) {}

    std::shared_ptr<plait_state> handle_;
    std::map<std::string, std::string> pairs_;
};

// Options for runs.
class RunOptions {
public:
    // Such as {{"timeout_ms", "200"}}.
    RunOptions(std::initializer_list<std::pair<std::string, std::string>> settings = {})
        : handle_(detail::result<plait_run_options *>(plait_run_options_create)) {
        for (auto &[key, value] : settings) set(key, value);
    }

    RunOptions &set(const std::string &key, const std::string &value) {
        check(plait_run_options_set(get(), detail::c_str(key), detail::c_str(value)));
        return *this;
    }

    // Keeps the state. No other thread may be asking for a run with these options.
    RunOptions &set_state(std::optional<State> state) {
        check(plait_run_options_set_state(get(), state ? state->get() : nullptr));
        state_ = std::move(state);
        return *this;
    }

    // A CUstream or a cudaStream_t, after whose work a run touches values on a device.
    RunOptions &set_stream(void *stream) {
        check(plait_run_options_set_stream(get(), stream));
        return *this;
    }

    void set_cancelled(bool cancelled) const { check(plait_run_options_set_cancelled(get(), cancelled)); }

    plait_run_options *get() const { return handle_.get(); }

private:
    friend class Session;
    detail::Handle<plait_run_options, plait_run_options_release> handle_;
    std::optional<State> state_;
};

// ---- Sessions ----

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

// A value that a run is asked for: a name, and perhaps the caller's memory to write it to.
struct Output {
    Output(const char *name) : name(name) {}
    Output(std::string name, std::optional<Value> into = {}) : name(std::move(name)), into(std::move(into)) {}

    std::string name;
    std::optional<Value> into;
};

using Inputs = std::vector<std::pair<std::string, Value>>;
using Outputs = std::vector<Output>;  // if it is empty, all that no state carries, in order

namespace detail {

// The values of a run, which it keeps until it has ended, and their arrays as C takes them.
struct Run {
    Inputs inputs;
    Outputs outputs;
    plait_run_options *options;
    std::vector<plait_value *> results;  // a place for each output

    // Calls one of the three C functions that ask for a run.
    template <class Function, class Target, class... Rest> void ask(Function function, Target *target, Rest... rest) {
        std::vector<const char *> input_names, output_names;
        std::vector<plait_value *> values;
        for (auto &[name, value] : inputs) input_names.push_back(c_str(name)), values.push_back(value.get());
        for (auto &output : outputs) output_names.push_back(c_str(output.name));
        check(function(target, options, input_names.data(), values.data(), values.size(),
                       outputs.empty() ? nullptr : output_names.data(), results.data(), results.size(), rest...));
    }

    // Takes over the new values among those that the run has left.
    std::vector<Value> take(plait_value *const *left) const {
        std::vector<Handle<plait_value, plait_value_release>> made(results.size());
        auto given = [&](size_t i) { return i < outputs.size() && outputs[i].into; };
        for (size_t i = 0; i < made.size(); i++) made[i].reset(given(i) ? nullptr : left[i]);
        std::vector<Value> all;
        for (size_t i = 0; i < made.size(); i++) all.push_back(given(i) ? *outputs[i].into : Value(made[i].release()));
        return all;
    }
};

}  // namespace detail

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

// ---- Queues ----

// Runs that overlap, and whose results keep their order. Any threads may push and pop. Its
// destructor cancels the runs that are left.
class Queue {
public:
    Queue(Session session, size_t capacity)
        : session_(std::move(session)),
          handle_(detail::result<plait_queue *>(plait_queue_create, session_.get(), capacity)) {}

    // Waits while the queue is full, and then starts a run, as Session::run_async does.
    void push(Inputs inputs, Outputs outputs = {}, const RunOptions *options = nullptr) {
        auto run = session_.prepare(std::move(inputs), std::move(outputs), options);
        std::lock_guard turn(pushing_);
        run.ask(plait_queue_push, get());
        std::lock_guard lock(changing_);
        runs_.push_back(std::move(run));
        changed_.notify_one();
    }

    // Says that nothing more will be pushed. A push that is waiting throws, as do later ones.
    void end() {
        check(plait_queue_end(get()));
        std::scoped_lock lock(pushing_, changing_);
        ended_ = true;
        changed_.notify_one();
    }

    // Waits for the oldest run, and returns its outputs or throws its failure. It returns nothing
    // once the queue is ended and empty.
    std::optional<std::vector<Value>> pop() {
        std::lock_guard turn(popping_);
        std::unique_lock lock(changing_);
        changed_.wait(lock, [&] { return ended_ || !runs_.empty(); });
        if (runs_.empty()) return std::nullopt;
        auto run = std::move(runs_.front());
        runs_.pop_front();
        lock.unlock();
        detail::result<bool>(plait_queue_pop, get(), run.results.data(), run.results.size());
        return run.take(run.results.data());
    }

    plait_queue *get() const { return handle_.get(); }

private:
    Session session_;
    std::mutex pushing_, popping_, changing_;  // The first two keep `runs_` in the queue's order.
    std::condition_variable changed_;
    std::deque<detail::Run> runs_;
    bool ended_ = false;
    detail::Handle<plait_queue, plait_queue_release> handle_;  // released first, which ends the runs
};

}  // namespace plait

#endif  // PLAIT_HPP
