// Gives the samples of docs/cpp.md what they speak of, and checks what they do.
#include <cassert>
#include <cmath>
#include <iostream>
#include <plait.hpp>
#include <sstream>
#include <thread>

static plait::Value number(float x) { return plait::Value::wrap({1, 1}, std::vector{x}); }
static float first(const plait::Value &value) { return value.elements<float>()[0]; }

int main() {
    // SAMPLE: Run a model
    const float expected = first(outputs[0]);
    const plait::Inputs inputs{{"pixels", plait::Value::wrap({1, 64}, pixels)}};
    assert((outputs[0].shape() == plait::Shape{1, 10}));
    {
        // SAMPLE: Values
        // SAMPLE: Values 2
        assert(probabilities[0] == expected && first_key == "red");
    }
    {
        std::stringbuf printed;
        auto *usual = std::cerr.rdbuf(&printed);
        // SAMPLE: Stop a run
        std::cerr.rdbuf(usual);
        assert(printed.str() == "the run was cancelled\n");
    }
    {
        plait::Inputs deposit{{"plus", number(5)}, {"minus", number(2)}};
        // SAMPLE: Entries and states
        assert(first(outputs[1]) == 19 && first(add.run(deposit, {}, &carrying)[1]) == 13);
    }
    {
        // SAMPLE: Run without waiting
        std::vector<plait::Inputs> batches(9, inputs);
        int right = first(outputs[0]) == expected;
        auto consume = [&](auto &result) { right += first(result[0]) == expected; };
        // SAMPLE: Run without waiting 2
        assert(right == 10);
    }
    {
        // SAMPLE: Custom operators
        assert(first(cubing.run({{"x", number(2)}})[0]) == 8);
    }
    {
        // SAMPLE: GPUs
        assert(std::abs(first(result) - expected) < 1e-3 && input.device() == fastest.device());
        assert(fastest.device_fallback().empty() == (fastest.device() != "cpu"));
        plait::check_device(fastest.device());
        resident.set_stream(nullptr);
        auto borrowed = plait::Value::wrap_device(fastest.device(), PLAIT_FLOAT32, {1, 64}, input.data(), input.bytes());
        assert(first(fastest.run({{"pixels", borrowed}}, {}, &resident)[0].copy_to("cpu")) == first(result));
        std::cout << "on " << fastest.device() << '\n';
    }
    // SAMPLE: Files, memory and traces
    assert(traced.usage().weights > 0 && traced.end_trace().empty());
}
