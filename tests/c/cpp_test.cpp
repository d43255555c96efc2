// plait.hpp. The samples of docs/cpp.md show the rest.
#include <array>
#include <plait.hpp>
#include <thread>

extern "C" {
#include "gate.h"
}

using plait::Value;

struct Half {
    uint16_t bits;
};
template <> inline constexpr plait_type plait::type_of<Half> = PLAIT_FLOAT16;

static_assert(plait::type_of<uint8_t> == PLAIT_UINT8 && plait::type_of<int16_t> == PLAIT_INT16 &&
              plait::type_of<unsigned> == PLAIT_UINT32 && plait::type_of<long long> == PLAIT_INT64);

#define THROWS(expression, expected, text)                                                      \
    try {                                                                                       \
        static_cast<void>(expression);                                                          \
        CHECK(!"an exception");                                                                 \
    } catch (const plait::Error &error) {                                                       \
        const char *texts[] = {text, nullptr};                                                  \
        check_status(__FILE__, __LINE__, plait_status_create(error.code(), error.what()), expected, texts); \
    }

static plait::Session open_model(std::vector<fields> graph, const plait::Options &options = {}) {
    fields model = model_of(join(graph.data(), graph.size()));
    return plait::Session::from_bytes(model.data, model.size, options);
}

static plait::Session passing(fields type) {
    return open_model({graph_input_as("x", type), graph_output_as("x", type)});
}

// y = Custom(x), with the attribute k = 3.
static plait::Session custom(plait::Options::Compute compute) {
    return open_model({graph_input("x", "1", "1"), graph_output("y", "1", "1"),
                       graph_call(DOMAIN ".Custom", "x", "y", attribute_int("k", 3))},
                      plait::Options{{"threads", "2"}}.add_operator(DOMAIN, "Custom", {}, compute));
}

static plait::Session gated() {
    plait::Options options;
    plait::check(plait_options_add_operator(options.get(), &gate));
    return open_model({gated_graph()}, options);
}

static Value number(float x) { return Value::wrap({1, 1}, std::array{x}); }
static float first(const std::vector<Value> &outputs) { return outputs.at(0).elements<float>()[0]; }

TEST(a_failure_is_an_exception_with_its_code) {
    THROWS(plait::Session("absent.onnx"), PLAIT_FILE_ERROR, "absent.onnx");
    THROWS(plait::Session(std::string("a\0b", 3)), PLAIT_INVALID_ARGUMENT, "zero byte");
    THROWS((plait::Options{{"speed", "11"}}), PLAIT_INVALID_ARGUMENT, "speed");
    THROWS(Value::wrap({2}, std::array{1.f}), PLAIT_INVALID_ARGUMENT, "8 bytes");
    THROWS(number(1).elements<int>(), PLAIT_INVALID_ARGUMENT, "plait_type 1, not 6");
    THROWS(gated().run({}), PLAIT_INVALID_ARGUMENT, "\"x\" is missing");
    THROWS(gated().run_async({}).get(), PLAIT_INVALID_ARGUMENT, "\"x\" is missing");
}

TEST(a_named_array_is_borrowed_and_a_moved_one_is_kept) {
    Half halves[] = {{0x3c00}, {0x4000}};
    Value borrowed = Value::wrap({2}, halves);
    CHECK(borrowed.data() == halves && borrowed.shape() == plait::Shape{2});
    CHECK(passing(tensor_type(PLAIT_FLOAT16)).run({{"x", borrowed}})[0].elements<Half>()[1].bits == 0x4000);

    auto numbers = std::make_unique<std::vector<int64_t>>(100, 7);
    const void *address = numbers->data();
    Value kept = Value::wrap({100}, std::move(*numbers));
    numbers.reset();
    CHECK(kept.data() == address && kept.elements<int64_t>()[0] == 7);
    CHECK(Value::wrap({0, 3}, std::vector<float>()).elements<float>().size() == 0);
}

TEST(strings_and_containers_go_through_a_run) {
    auto session = passing(sequence_type(tensor_type(PLAIT_STRING)));
    std::string odd("a\0b", 3);
    const char *literals[] = {"c"};
    Value words = Value::wrap({2}, std::vector<std::string>{odd, ""});
    Value sequence = Value::compose(session.inputs()[0].type_name, {words, Value::wrap({}, literals)});
    auto outputs = session.run({{"x", sequence}});
    auto items = outputs[0].items();
    CHECK(outputs[0].type() == PLAIT_SEQUENCE && items.size() == 2 && !session.inputs()[0].shape);
    CHECK((items[0].strings() == std::vector<std::string>{odd, ""}) && items[1].strings()[0] == "c");
}

TEST(elements_and_items_keep_their_value) {
    auto session = passing(tensor_type(PLAIT_FLOAT32));
    auto seven = session.run({{"x", number(7)}})[0].elements<float>();
    plait::Tensor eight = session.run({{"x", number(8)}})[0];
    plait::Tensor nine = Value::compose("seq(tensor(float))", {number(9)}).items()[0];
    auto successors = {session.run({{"x", number(0)}})[0], Value::compose("seq(tensor(float))", {number(0)})};
    CHECK(successors.size() == 2 && seven[0] == 7 && eight.elements<float>()[0] == 8);
    CHECK((nine.shape() == plait::Shape{1, 1}) && nine.elements<float>()[0] == 9);
}

TEST(metadata_is_what_the_file_says) {
    // The fields of a producer, a version and a custom value follow those of the model.
    const char about[] = "\x12\x04tool\x28\x07\x72\x08\x0a\x01k\x12\x03x\0y";
    fields model = model_of(gated_graph());
    std::string file = std::string(model.data, model.data + model.size) + std::string(about, sizeof about - 1);
    plait::Options options;
    options.add_operator(gate.domain, gate.name, {}, [](auto &) {});
    plait::Metadata metadata = plait::Session::from_bytes(file.data(), file.size(), options).metadata();
    CHECK(metadata.producer == "tool" && metadata.version == 7 && metadata.custom["k"] == std::string("x\0y", 3));
}

TEST(entries_have_their_ports_and_share_a_state) {
    plait::Session account(DATA "/account.tflite");
    CHECK((account.entry_names() == std::vector<std::string>{"add", "read", "decode"}));
    plait::Port codes = account.entry("decode").inputs()[0];
    CHECK(codes.name == "codes" && codes.type == PLAIT_INT8 && (codes.shape == plait::Shape{1, 2}));
    CHECK(codes.scales[1] == 4 && codes.zero_points[1] == -2 && codes.quantized_axis == 1);

    auto add = account.entry("add");
    plait::RunOptions options;
    options.set_state(add.state({{"change", "plus"}}));
    for (float total : {11, 13, 16}) {
        auto outputs = add.run({{"minus", number(-1)}}, {}, &options);
        CHECK(outputs.size() == 1 && first(outputs) == total);
    }
    options.set_state(std::nullopt);
    CHECK(add.run({{"plus", number(1)}, {"minus", number(1)}}, {}, &options).size() == 2);
}

TEST(an_operator_sees_its_node_and_outlives_its_options) {
    auto token = std::make_shared<float>(100);
    std::optional session = custom([token](const plait::Context &node) {
        CHECK(node.input_count() == 1 && node.output_count() == 1 && node.input(1).type() == 0);
        auto *terms = static_cast<float *>(node.scratch(2 * sizeof(float)));
        node.parallel(2, [&](size_t i) {
            terms[i] = i ? node.input(0).elements<float>()[0] : float(node.attribute("k").elements<int64_t>()[0]);
        });
        node.check_stop();
        *node.output<float>(0, {1, 1}) = terms[0] + terms[1] + *token;
    });
    CHECK(first(session->run({{"x", number(20)}})) == 123);
    session.reset();
    CHECK(token.use_count() == 1);
}

TEST(an_exception_in_an_operator_fails_the_run) {
    auto run = [](plait::Options::Compute compute) { return custom(compute).run({{"x", number(0)}}); };
    THROWS(run([](auto &) { throw plait::Error(PLAIT_UNSUPPORTED, "no"); }), PLAIT_UNSUPPORTED, "no");
    THROWS(run([](auto &) { throw std::bad_alloc(); }), PLAIT_OUT_OF_MEMORY, "Custom");
    THROWS(run([](auto &) { throw 1; }), PLAIT_RUN_FAILED, "no std::exception");
    THROWS(run([](auto &node) { node.parallel(9, [](size_t) { throw std::logic_error("task"); }); }),
           PLAIT_RUN_FAILED, "task");
}

TEST(a_started_run_keeps_its_values_and_may_be_cancelled) {
    auto session = gated();
    plait::RunOptions options;
    float y[1];
    auto cancelled = session.run_async({{"x", number(1)}}, {}, &options);
    auto written = session.run_async({{"x", number(2)}}, {{"y", Value::wrap({1, 1}, y)}});
    options.set_cancelled(true);
    THROWS(cancelled.get(), PLAIT_CANCELLED, "cancelled");
    let_pass(2);
    CHECK(written.get()[0].data() == y && y[0] == 2);
}

TEST(the_parts_of_a_split_model_give_its_results) {
    const std::string model = DIGITS "/digits.ort";
    auto paths = plait::split(model, "parts", 2, "weights", {{"batch", 8}});
    float pixels[64] = {0, 3, 16, 9};
    auto image = Value::wrap({1, 64}, pixels), value = image;
    for (auto &path : paths) {
        plait::Session part(path);
        value = part.run({{part.inputs()[0].name, value}})[0];
    }
    CHECK(paths.size() == 2 && first({value}) == first(plait::Session(model).run({{"pixels", image}})));
    THROWS(plait::split(model, "parts", 2, "cost", {{"rows", 8}}), PLAIT_INVALID_ARGUMENT, "no size");
}

TEST(a_queue_keeps_its_order_through_failures) {
    plait::Queue queue(gated(), 3);
    for (float ticket : {1, -1, 2}) queue.push({{"x", number(ticket)}}, {"y", "x"});
    std::thread late([&] { THROWS(queue.push({{"x", number(3)}}), PLAIT_INVALID_ARGUMENT, "ended"); });
    linger();
    queue.end();
    late.join();
    let_all_pass();
    CHECK(first(*queue.pop()) == 1);
    THROWS(queue.pop(), PLAIT_RUN_FAILED, REFUSAL);
    CHECK(queue.pop()->at(1).elements<float>()[0] == 2 && !queue.pop());
}

TEST(a_queue_that_goes_cancels_its_runs) {
    {
        plait::Queue queue(gated(), 1);
        queue.push({{"x", number(1)}});
        await_count(&arrivals, 1);
    }
    CHECK(count_of(&departures) == 1);
}
