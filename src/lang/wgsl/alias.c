// No function may reach the same memory by two names, if it writes through either.
#include "lang/wgsl/compiler.h"

// Variables are followed in batches, so that a set of them is one word.
enum { BATCH = 64 };

static uint64_t variable_bit(const Decl *root, uint32_t batch) {
    uint32_t index = root->alias_number - 1;
    return root->alias_number && index / BATCH == batch ? (uint64_t)1 << index % BATCH : 0;
}

// What the callee does through that argument.
static Access access_of(const Expr *call, uint32_t index) {
    const Decl *parameter = call->decl->function->parameters.items[index];
    return parameter->type->kind == TYPE_POINTER ? parameter->accessed : ACCESS_NONE;
}

// Also numbers the module-scope variables that are passed.
static void check_arguments(Compiler *c, const Expr *call, uint32_t *numbered) {
    uint32_t read = ++c->stamp, written = ++c->stamp;
    for (uint32_t i = 0; i < call->count; i++) {
        Access access = access_of(call, i);
        if (!access)
            continue;
        Decl *root = call->operands[i]->root;
        if (root->stamp == written || (root->stamp == read && access & ACCESS_WRITE))
            wgsl_fail(c, call->operands[i]->at,
                      "'%s' is given two pointers into '%s' and writes through one; pass one "
                      "pointer, and indices",
                      call->decl->name->text, root->name->text);
        root->stamp = access & ACCESS_WRITE ? written : read;
        if (!root->scope && !root->alias_number)
            root->alias_number = ++*numbered;
        if (*numbered > MAX_PASSED_VARIABLES)
            wgsl_fail_limit(c, call->at, "module-scope variables passed by pointer",
                            MAX_PASSED_VARIABLES);
    }
}

static void check_batch(Compiler *c, Function *function, uint32_t batch) {
    function->reads = function->modifies = 0;
    for (uint32_t i = 0; i < function->uses.count; i++) {
        Use use = function->uses.items[i];
        function->reads |= use.access & ACCESS_READ ? variable_bit(use.variable, batch) : 0;
        function->modifies |= use.access & ACCESS_WRITE ? variable_bit(use.variable, batch) : 0;
    }
    for (uint32_t i = 0; i < function->calls.count; i++) {
        const Expr *call = function->calls.items[i];
        const Function *callee = call->decl->function;
        function->reads |= callee->reads;
        function->modifies |= callee->modifies;
        for (uint32_t j = 0; j < call->count; j++) {
            Access access = access_of(call, j);
            uint64_t conflicts = callee->modifies | (access & ACCESS_WRITE ? callee->reads : 0);
            if (access && conflicts & variable_bit(call->operands[j]->root, batch))
                wgsl_fail(c, call->operands[j]->at,
                          "'%s' uses '%s' both by name and through this pointer, and writes to it; "
                          "use one or the other",
                          call->decl->name->text, call->operands[j]->root->name->text);
        }
    }
}

void wgsl_check_aliases(Compiler *c) {
    uint32_t numbered = 0;
    for (uint32_t i = 0; i < c->ordered.count; i++) {
        const Decl *decl = c->ordered.items[i];
        for (uint32_t j = 0; decl->kind == DECL_FUNCTION && j < decl->function->calls.count; j++)
            check_arguments(c, decl->function->calls.items[j], &numbered);
    }
    for (uint32_t batch = 0; batch * BATCH < numbered; batch++)
        for (uint32_t i = 0; i < c->ordered.count; i++)
            if (c->ordered.items[i]->kind == DECL_FUNCTION)
                check_batch(c, c->ordered.items[i]->function, batch);
}
