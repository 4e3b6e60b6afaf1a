// A function's blocks as a tree of C statements.
#pragma once

#include "spirv/capabilities.h"

typedef struct Node Node;

// A place that jumps lead to.
typedef struct Join {
    Inst *block; // NULL at the end of the kernel, or of a branch with no merge block
    Node *owner;
    uint32_t arrivals;
    // For the emitter.
    const char *label;
    struct Scalar *waiting; // the lanes that have arrived
} Join;

typedef struct Case {
    Join start;
    Node *code;
    LIST(uint64_t) values;
    bool is_default;
    struct Case *falls_into;
    bool fallen_into;
} Case;

typedef LIST(Case *) CaseList;

typedef enum NodeKind {
    NODE_BLOCK, // its instructions, up to the terminator
    NODE_JUMP,  // always last in its list
    NODE_IF,
    NODE_SWITCH,
    NODE_LOOP,
    NODE_BODY, // the part of a loop that `continue` skips
    NODE_KERNEL
} NodeKind;

struct Node {
    NodeKind kind;
    Node *next, *parent;
    Inst *block;  // the one that it runs, that it jumps or branches from, or a loop's header
    Join *target; // of a jump
    Join end;     // of a construct
    Join start;   // of a loop
    Node *arms[2];
    CaseList cases;   // each ahead of the one that it falls into
    bool inverted;    // arms[0] runs when the condition is false
    bool escapes;     // a jump from inside it leads past its end
    bool cooperative; // it holds a barrier or a subgroup operation
    bool holds_loop;
    uint32_t last_order;
    InstList carried; // what a loop computes that is used after it
    // For the emitter.
    bool masked;         // lanes may part ways in it, to meet at its end
    bool leaks;          // some lanes may jump out of it while others go on
    bool commits;        // of a loop: it writes what cannot be written again
    bool spins, strides; // of a loop: it may wait for another thread; it takes long steps in memory
    bool suspends;       // of a loop: other turns run in the middle of it
    struct Value *exits; // what is carried, as each lane left it
};

typedef struct BlockPlace {
    uint32_t order; // from 1; 0 for a block that is never reached
    Node *loop;     // the innermost one
    Join *join;
} BlockPlace;

typedef struct Structure {
    Node *kernel;
    BlockPlace *blocks; // by id
    bool has_subgroups, has_barriers;
    bool synchronizes; // threads may pass data through memory
} Structure;

// Reporting a fault, through `fault_log`, passes no data between threads. That may be NULL.
Structure find_structure(Module *module, Inst *function, const Inst *fault_log);

bool is_workgroup_barrier(const Inst *inst);
