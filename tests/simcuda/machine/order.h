// Orders that follow a seed.
#pragma once

#include <cstdint>
#include <numeric>

namespace simcuda {

// A permutation of 0 … count - 1 that needs no memory, since a grid may be huge.
class Order {
public:
    // Advances the seed.
    Order(uint64_t count, uint64_t &seed) : count_(count), next_(draw(seed) % count), step_(draw(seed) % count) {
        while (std::gcd(step_, count) != 1) step_++;
    }

    uint64_t next() {
        next_ += step_;
        if (next_ >= count_) next_ -= count_;
        return next_;
    }

private:
    static uint64_t draw(uint64_t &seed) { return (seed = seed * 6364136223846793005 + 1442695040888963407) >> 24; }

    uint64_t count_, next_, step_;
};

}  // namespace simcuda
