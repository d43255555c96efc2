// What language models do to tokens by their positions, which are data.

#include "elements.cuh"
#include "fault.cuh"
#include "walk.cuh"

// Each row of y has room for some tokens. From its start on it takes those of the update.
struct Append {
    void *y;
    const void *cache, *update;
    const long long *starts;  // one for each of the batch, or null for 0
    Fault misplaced;
    Divisor token, room, rows_per_start;
    unsigned count;
    int unit, cached, added;  // the last two in tokens of a row
    int circular, clears_rest;
};

extern "C" __global__ void __launch_bounds__(walkers) append(Append args) {
    unsigned i = walker(), row = i;
    if (i >= args.count) return;
    unsigned within = take(row, args.token);
    int place = take(row, args.room), room = args.room.value;
    unsigned item = row;
    take(item, args.rows_per_start);
    long long start = args.starts ? args.starts[item] : 0;
    if (args.circular) {
        start %= room;
        if (start < 0) start += room;
        if (place < start) start -= room;
    } else if (start < 0 || start > min(room - args.added, args.cached)) {
        raise(args.misplaced, start);
        return store_unit(args.y, args.unit, i, {});
    }
    int after = place - int(start);
    Unit unit{};
    if (after >= 0 && after < args.added) unit = load_unit(args.update, args.unit, (row * args.added + after) * args.token.value + within);
    else if (after < 0 || !args.clears_rest) unit = load_unit(args.cache, args.unit, (row * args.cached + place) * args.token.value + within);
    store_unit(args.y, args.unit, i, unit);
}

struct Rotate {
    float *y;
    const float *x, *cosines, *sines;
    const long long *positions;  // or null, where the tables have a row for each token
    Fault out_of_range;
    Walk tokens;  // from a head to its token
    Divisor head;
    unsigned count, pairs, table_rows;
    int interleaved;
};

extern "C" __global__ void __launch_bounds__(walkers) rotate(Rotate args) {
    unsigned i = walker(), head = i;
    if (i >= args.count) return;
    unsigned place = take(head, args.head);
    long long row = offset(args.tokens, head);
    if (args.positions && (row = args.positions[row], row < 0 || row >= args.table_rows)) {
        raise(args.out_of_range, row);
        args.y[i] = 0;
        return;
    }
    float y = args.x[i];
    if (place < 2 * args.pairs) {
        bool second = args.interleaved ? place & 1 : place >= args.pairs;
        unsigned apart = args.interleaved ? 1 : args.pairs;
        unsigned angle = row * args.pairs + (args.interleaved ? place / 2 : place - second * apart);
        y = args.cosines[angle] * y + args.sines[angle] * (second ? args.x[i - apart] : -args.x[i + apart]);
    }
    args.y[i] = y;
}
