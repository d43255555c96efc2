// The kernel with which `plait doctor` shows that a GPU compiles and runs Plait's code.

struct Probe {
    int *words;
};

extern "C" __global__ void __launch_bounds__(32) probe(Probe args) {
    args.words[threadIdx.x] = ~args.words[threadIdx.x];
}
