// What a translated kernel, which is C, and the machine, which is C++, know of each other.
// It includes nothing, so that a kernel compiles quickly.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;

enum space { space_generic, space_global, space_shared, space_local, space_const, space_param };

// Each variable lies in a window of addresses of its own, so an access that leaves it meets no other.
// Variable i has window i + 1. Its generic address has VARIABLE_BASE added, as has a global one's own.
#define WINDOW_BITS 20
#define VARIABLE_BASE 0x5100000000000000ULL

// A site is an instruction's line in the PTX, with the space and the size of its access.
#define SITE(line, space, bytes) ((line) << 8 | (space) << 5 | (bytes))

enum storage {
    storage_module,   // `data`, read-only
    storage_launch,   // a parameter of the entry, read-only
    storage_block,    // static shared memory
    storage_dynamic,  // dynamic shared memory
    storage_thread,   // local memory, and the parameters of calls
};

struct variable {
    const char *name;
    enum space space;
    enum storage storage;
    u32 address, size;
    const void *data;
};

// The special registers, by their names in PTX.
struct xyz {
    u32 x, y, z;
};
struct special {
    struct xyz tid, ntid, ctaid, nctaid;
    u32 laneid, dynamic_smem_size;
};

// What the lanes of a warp do together, and the words that each lane gives -> gets.
enum collective {
    warp_sync,
    shfl_up,  // a, b, c -> d, p
    shfl_down,
    shfl_bfly,
    shfl_idx,
    vote_all,  // a -> d
    vote_any,
    vote_uni,
    vote_ballot,
    // All lanes must reach these at the same instruction.
    ldmatrix,  // the address (2 words), the number of matrices, whether to transpose -> d
    mma_tf32,  // a (4), b (2), c (4) -> d (4)
    mma_f16,
};

struct services {
    // These check an access, and give where its bytes lie.
    void *(*load)(u64 address, u32 site);
    void *(*store)(u64 address, u32 site);
    void *(*atomic)(u64 address, u32 site);

    void (*copy_async)(u64 to, u64 from, u32 source_bytes, u32 site);
    void (*commit_group)(void);
    void (*wait_group)(u32 pending);

    // Gives the number of threads that came with a true vote.
    u32 (*barrier)(u32 vote, u32 site);
    void (*collective)(enum collective, u32 members, u32 *words, u32 site);
    void (*trap)(u32 site);
};

// A translation exports one of these, as `program`.
struct program {
    const char *name;
    void (*entry)(const struct special *);
    struct services *services;  // for the machine to fill
    int target;
    u32 max_threads;
    u32 register_bytes;  // of all its functions
    u32 grain;           // no store that may reach shared memory is smaller than 1 << grain bytes
    u32 variable_count;  // the entry's parameters come first
    const struct variable *variables;
};
