// Options, and the states that runs carry. Include plait.hpp, of which this is a part.
#ifndef PLAIT_OPTIONS_HPP
#define PLAIT_OPTIONS_HPP

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "context.hpp"

namespace plait {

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

}  // namespace plait

#endif  // PLAIT_OPTIONS_HPP
