// What a run is given and asked for. Include plait.hpp, of which this is a part.
#ifndef PLAIT_RUN_HPP
#define PLAIT_RUN_HPP

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "value.hpp"

namespace plait {

// A value that a run is asked for: a name, and perhaps the caller's memory to write it to.
struct Output {
    Output(const char *named) : name(named) {}
    Output(std::string named, std::optional<Value> memory = {}) : name(std::move(named)), into(std::move(memory)) {}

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

}  // namespace plait

#endif  // PLAIT_RUN_HPP
