// Reductions and running results. A team of threads folds the terms of a line, in an order that the
// shapes alone decide. A long line is cut into pieces, one for each blockIdx.y, which a second launch joins.

#include "elements.cuh"
#include "walk.cuh"

// The orders are those of the constants in reduce.go.
enum class Term : int { itself, magnitude, square };
enum class Fold : int { sum, product, greatest, least, log_sum_exp };
enum class Finish : int { itself, mean, root, log };

struct Reduce {
    void *y;
    const void *x;
    void *partials;  // [lines, pieces], or null for lines of one piece
    Bits identity;
    Element element;
    Term term;
    Fold fold;
    Finish finish;
    int takes_last, exclusive;
    int origin;
    Walk starts, terms;
    unsigned lines, length, piece, pieces;  // A piece has so many terms.
    int team_bits;                          // A team is 2 to this power of threads.
    int side_by_side;                       // Neighbouring threads take neighbouring lines, and not terms.
    int joins;                              // The terms are the partials.
};

// Each of these says how a kind of result starts, takes a term, combines, and ends as bits.

struct Floats {
    using State = float;
    static __device__ int size(const Reduce &) { return 4; }
    static __device__ int result_size(const Reduce &) { return 4; }
    static __device__ State identity(const Reduce &r) { return as_float(r.identity); }
    static __device__ State term(const Reduce &r, Bits bits, unsigned) {
        float x = as_float(bits);
        return r.term == Term::itself ? x : r.term == Term::square ? x * x : fabsf(x);
    }
    static __device__ State combine(const Reduce &r, float a, float b) {
        if (r.fold == Fold::sum) return a + b;
        if (r.fold == Fold::greatest) return greatest(a, b);
        if (r.fold == Fold::least) return least(a, b);
        if (r.fold == Fold::product) return a * b;
        return fmaxf(a, b) + log1pf(a == b ? 1.0f : expf(-fabsf(a - b)));  // Infinities have no difference.
    }
    static __device__ Bits result(const Reduce &r, float x) {
        return bits_of(r.finish == Finish::mean ? x / r.length : r.finish == Finish::root ? sqrtf(x) : r.finish == Finish::log ? logf(x) : x);
    }
};

struct Integers {
    using State = long long;
    static __device__ int size(const Reduce &r) { return r.element.size; }
    static __device__ int result_size(const Reduce &r) { return r.element.size; }
    static __device__ State identity(const Reduce &r) { return r.identity; }
    static __device__ State term(const Reduce &r, Bits bits, unsigned) {
        long long x = whole(bits, r.element);
        return r.term == Term::square ? Bits(x) * x : r.term == Term::magnitude && x < 0 ? -Bits(x) : x;
    }
    static __device__ State combine(const Reduce &r, long long a, long long b) {
        if (r.fold == Fold::sum) return Bits(a) + b;
        if (r.fold == Fold::product) return Bits(a) * b;
        return r.fold == Fold::greatest ? max(a, b) : min(a, b);
    }
    static __device__ Bits result(const Reduce &r, long long x) { return r.finish == Finish::mean ? x / max(r.length, 1u) : x; }
};

// ArgMax and ArgMin seek the greatest key, which NaN has, and among equal ones the greatest rank.
struct Places {
    struct State {
        long long key, rank;
    };
    static constexpr long long highest = ~0ULL >> 1;
    static __device__ int size(const Reduce &r) { return r.element.size; }
    static __device__ int result_size(const Reduce &) { return 8; }
    static __device__ State identity(const Reduce &) { return {~highest, ~highest}; }
    static __device__ State term(const Reduce &r, Bits bits, unsigned place) {
        long long key = whole(bits, r.element), rank = r.takes_last ? place : -(long long)place;
        if (r.element.type == Type::float32) {
            if (isnan(as_float(bits))) return {highest, rank};
            key = bits >> 31 ? 0x80000000LL - key : key;
        }
        return {r.fold == Fold::greatest ? key : ~key, rank};
    }
    static __device__ State combine(const Reduce &, State a, State b) { return a.key > b.key || a.key == b.key && a.rank > b.rank ? a : b; }
    static __device__ Bits result(const Reduce &, State best) { return llabs(best.rank); }
};

// A thread's share of the work.
struct Seat {
    unsigned team, member, spacing;  // The members of a team are so many threads apart.
    unsigned line, first, end;
    int start;

    __device__ explicit Seat(const Reduce &r) : team(1 << r.team_bits) {
        unsigned teams = walkers >> r.team_bits, t = threadIdx.x;
        spacing = r.side_by_side ? teams : 1;
        member = r.side_by_side ? t / teams : t & (team - 1);
        line = blockIdx.x * teams + (r.side_by_side ? t & (teams - 1) : t >> r.team_bits);
        first = blockIdx.y * r.piece;
        end = r.joins ? r.pieces : min(first + r.piece, r.length);
        start = r.origin + offset(r.starts, min(line, r.lines - 1));
    }

    __device__ int at(const Reduce &r, unsigned place) const { return start + offset(r.terms, place); }
};

template <typename Kind>
__device__ __forceinline__ typename Kind::State fold_share(const Reduce &r, const Seat &seat) {
    auto state = Kind::identity(r);
    if (seat.line >= r.lines) return state;
    if (r.joins) {
        auto partials = (const typename Kind::State *)r.partials + seat.line * r.pieces;
#pragma unroll 1
        for (unsigned i = seat.member; i < seat.end; i += seat.team) state = Kind::combine(r, state, partials[i]);
        return state;
    }
#pragma unroll 1
    for (unsigned place = seat.first + seat.member; place < seat.end;) {
        Four terms{};  // Four loads are in flight at once.
#pragma unroll
        for (int i = 0; i < 4; i++) {
            unsigned next = place + i * seat.team;
            terms.push(next < seat.end ? load(r.x, Kind::size(r), seat.at(r, next)) : 0);
        }
#pragma unroll
        for (int i = 0; i < 4; i++, place += seat.team) {
            Bits bits = terms.push();
            if (place < seat.end) state = Kind::combine(r, state, Kind::term(r, bits, place));
        }
    }
    return state;
}

template <typename Kind>
__device__ __forceinline__ void reduce(const Reduce &r) {
    using State = typename Kind::State;
    __shared__ State states[walkers];
    Seat seat(r);
    State state = states[threadIdx.x] = fold_share<Kind>(r, seat);
#pragma unroll 1
    for (unsigned half = seat.team / 2; half; half /= 2) {
        __syncthreads();
        if (seat.member < half) states[threadIdx.x] = state = Kind::combine(r, state, states[threadIdx.x + half * seat.spacing]);
    }
    if (seat.member || seat.line >= r.lines) return;
    if (r.pieces > 1 && !r.joins) ((State *)r.partials)[seat.line * r.pieces + blockIdx.y] = state;
    else store(r.y, Kind::result_size(r), seat.line, Kind::result(r, state));
}

// Keeps each result along a line. A piece starts from the partials of those before it.
template <typename Kind>
__device__ __forceinline__ void scan(const Reduce &r) {
    using State = typename Kind::State;
    __shared__ State states[walkers];
    Seat seat(r);
    bool idle = seat.line >= r.lines;
    State carried = Kind::identity(r);
#pragma unroll 1
    for (unsigned i = 0; i < blockIdx.y && !idle; i++) carried = Kind::combine(r, carried, ((const State *)r.partials)[seat.line * r.pieces + i]);
#pragma unroll 1
    for (unsigned first = seat.first; first < seat.end; first += seat.team) {
        unsigned place = first + seat.member, t = threadIdx.x;
        bool active = !idle && place < seat.end;
        State state = Kind::identity(r);
        if (active && place >= seat.first + r.exclusive) state = Kind::term(r, load(r.x, Kind::size(r), seat.at(r, place - r.exclusive)), 0);
#pragma unroll 1
        for (unsigned reach = 1;; reach *= 2) {
            __syncthreads();
            states[t] = state;
            __syncthreads();
            if (reach >= seat.team) break;
            if (seat.member >= reach) state = Kind::combine(r, states[t - reach * seat.spacing], state);
        }
        if (active) store(r.y, Kind::size(r), seat.at(r, place), Kind::result(r, Kind::combine(r, carried, state)));
        carried = Kind::combine(r, carried, states[t + (seat.team - 1 - seat.member) * seat.spacing]);
    }
}

extern "C" __global__ void __launch_bounds__(walkers) reduce_floats(Reduce args) { reduce<Floats>(args); }
extern "C" __global__ void __launch_bounds__(walkers) reduce_integers(Reduce args) { reduce<Integers>(args); }
extern "C" __global__ void __launch_bounds__(walkers) reduce_places(Reduce args) { reduce<Places>(args); }
extern "C" __global__ void __launch_bounds__(walkers) scan_floats(Reduce args) { scan<Floats>(args); }
extern "C" __global__ void __launch_bounds__(walkers) scan_integers(Reduce args) { scan<Integers>(args); }
