// Classifies handwritten digits while it reads them.
//
//     stream [MODEL IMAGES]
//
// Each line of IMAGES begins with a label and 64 pixels, as in examples/digits/held_out.txt.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <future>
#include <iostream>
#include <plait.hpp>
#include <sstream>

namespace {

void push_images(const std::string &path, plait::Queue &queue) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot open " + path);
    for (std::string line; std::getline(file, line);) {
        std::istringstream words(line);
        int label;
        std::vector<float> pixels(64);
        words >> label;
        for (float &pixel : pixels) words >> pixel;
        if (!words) throw std::runtime_error(path + " has a line without a label and 64 pixels");
        queue.push({{"pixels", plait::Value::wrap({1, 64}, std::move(pixels))}});
    }
}

void print_digits(plait::Queue &queue) {
    while (auto outputs = queue.pop()) {
        auto probabilities = outputs->at(0).elements<float>();
        auto best = std::max_element(probabilities.begin(), probabilities.end());
        std::cout << "The digit is " << best - probabilities.begin() << ", with probability " << *best << ".\n";
    }
}

// Ends the queue however the work ends, so that the thread at its other end does not wait for ever.
template <class Work> void ending(plait::Queue &queue, Work work) {
    try {
        work();
    } catch (...) {
        queue.end();
        throw;
    }
    queue.end();
}

}  // namespace

int main(int argc, char **argv) try {
    if (argc != 1 && argc != 3) throw std::runtime_error("usage: stream [MODEL IMAGES]");
    std::string model = argc == 3 ? argv[1] : DIGITS "/digits.ort";
    std::string images = argc == 3 ? argv[2] : DIGITS "/held_out.txt";

    plait::Queue queue(plait::Session(model), 4);
    auto reading = std::async(std::launch::async, [&] { ending(queue, [&] { push_images(images, queue); }); });
    ending(queue, [&] { print_digits(queue); });
    reading.get();
    return EXIT_SUCCESS;
} catch (const std::exception &error) {
    std::cerr << "stream: " << error.what() << '\n';
    return EXIT_FAILURE;
}
