// How a kernel reports bad data, such as an index that is out of range.
#pragma once

// Mirrors faultSite in fault.go.
struct Fault {
    long long *word;  // in the host's memory, which reads it once the stream has come this far
    long long id;     // of the node, below 2^20
};

// Fails the run. The value is named in the message, and held to 44 bits so that a single store
// carries both: of the threads that race to report, one wins whole.
__device__ inline void raise(const Fault &fault, long long value) {
    const long long most = (1LL << 43) - 1;
    *(volatile long long *)fault.word = max(-most, min(value, most)) * (1 << 20) + fault.id;
}
