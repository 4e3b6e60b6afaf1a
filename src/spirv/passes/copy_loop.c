// Gives a loop a copy, and lets a guard choose which of the two runs:
//
//     loop { x = f(x); }    =>    if (guard) loop { x = f(x); } else loop { x = f(x); }
//     use(x);                     use(x);  // through a phi
#include "spirv/passes/edit.h"

// Sends the uses that follow the loop through a phi of the value and its copy.
static void join_values(Builder *builder, Inst *value, Inst *merge) {
    Inst *phi = NULL;
    EACH_USE (use, value) {
        if (use->user == phi || use->user->parent->scratch)
            continue;
        if (!phi)
            phi =
                BUILD(builder, SpvOpPhi, value->type, value, merge, value->scratch, merge->scratch);
        phi->name = value->name;
        set_use(use, phi);
    }
}

LoopCopy copy_loop(Module *module, const Block *loop, Inst *guard) {
    Inst *header = loop->label;
    Inst *merge = loop->merge->label;
    Inst *first_code = merge->first;
    while (first_code->op == SpvOpPhi)
        first_code = first_code->next;
    Builder after = builder_before(module, first_code);
    Inst *join = build_split(&after);
    build_branch(&after, join);
    Builder before = builder_at_end(module, header->previous);
    Inst *entrance = build_split(&before);

    copy_blocks(module, entrance, merge, header->parent, join);
    build_selection(&before, guard, entrance, entrance->scratch, join);
    after = (Builder){module, join, join->first};
    for (Inst *label = header; label != entrance->scratch; label = label->next)
        EACH_CHILD (value, label)
            join_values(&after, value, merge);
    return (LoopCopy){entrance, merge, join};
}
