// The frame of a random program: its shape, declarations, functions and entry point.
#include "random/expand.h"

enum { STATEMENTS = 5, MAX_WORKGROUP = 256, MAX_WORKGROUP_MEMORY = 16384 };

// The types of the variables that every statement can reach.
typedef struct Globals {
    const Type *given, *own, *whole, *kept;
    const Type *mine; // of a thread's own element of workgroup memory, or NULL
} Globals;

static bool one_in(Expander *expander, uint32_t count) {
    return !random_below(&expander->random, count);
}

static void add_scalars(Expander *expander, const char *letters, uint32_t bits) {
    for (; *letters; letters++) {
        const Type *type = vector_type(&expander->types, *letters, bits, 1);
        PUSH(expander->arena, expander->types.scalars, type);
    }
}

static void choose_features(Expander *expander) {
    static const uint32_t languages[] = {0, GLSL, 0, WGSL};
    expander->facts = languages[expander->recipe.seed % COUNT_OF(languages)];
    bool shares = expander->recipe.seed % 5 == 3 && !expander->recipe.plain;
    expander->shares_loads = shares;
    expander->facts |= !shares && one_in(expander, 2) ? COOPERATES : 0;
    add_scalars(expander, "uif", 32);
    if (expander->recipe.plain)
        return;
    expander->facts |= !shares && one_in(expander, 4) ? SUBGROUPS : 0;
    if (one_in(expander, 3))
        add_scalars(expander, "uif", 64);
    if (one_in(expander, 8))
        add_scalars(expander, "f", 16);
    for (uint32_t bits = 8; bits <= 16; bits *= 2)
        if (expander->facts & GLSL && one_in(expander, 3))
            add_scalars(expander, "ui", bits);
}

static void choose_shape(Expander *expander, uint32_t size[3]) {
    static const uint32_t widths[] = {1, 1, 2, 3, 5, 7, 8, 12, 16, 31, 32, 33, 64, 100, 256};
    do {
        size[0] = widths[random_below(&expander->random, COUNT_OF(widths))];
        for (int axis = 1; axis < 3; axis++)
            size[axis] = one_in(expander, 3) ? 2 + random_below(&expander->random, 4) : 1;
        expander->workgroup_size = size[0] * size[1] * size[2];
    } while (expander->workgroup_size > MAX_WORKGROUP);
    uint32_t *threads = expander->result->threads;
    for (int axis = 0; axis < 3; axis++)
        threads[axis] = size[axis] * (one_in(expander, axis + 1) ? 2 : 1);
    if (!(expander->facts & (COOPERATES | SUBGROUPS)))
        threads[0] += random_below(&expander->random, 40);
    if (expander->shares_loads)
        choose_sharing_shape(expander);
}

static Globals choose_globals(Expander *expander) {
    Types *types = &expander->types;
    Globals globals;
    globals.given = random_type(types, 3);
    globals.own = random_type(types, 2);
    globals.whole = random_type(types, 2);
    globals.kept = random_type(types, 2);
    globals.mine = random_type(types, 1);
    // With its padding, a scalar takes at most 16 bytes.
    if (!(expander->facts & COOPERATES) ||
        globals.mine->scalars * 16 * expander->workgroup_size > MAX_WORKGROUP_MEMORY)
        globals.mine = NULL;
    return globals;
}

static void write_structs(Expander *expander) {
    Text *text = &expander->text;
    for (uint32_t i = 0; i < expander->types.all.count; i++) {
        const Type *type = expander->types.all.items[i];
        if (type->kind != STRUCT_TYPE)
            continue;
        text_format(text, "struct %s {", type->wgsl);
        for (uint32_t k = 0; k < type->count; k++) {
            text_format(text, OR(" %sm%u: %s,", " %s m%u;"),
                        one_in(expander, 8) ? "@align(64) " : "", k, type->parts[k]->wgsl,
                        type->parts[k]->glsl, k);
        }
        text_add(text, " }" OR("", ";") "\n");
    }
}

static void write_buffer(Expander *expander, uint32_t binding, const char *name, const Type *type) {
    static const char *const layouts[] = {"std430", "std430", "std140", "scalar",
                                          "std430, row_major"};
    const char *layout = layouts[random_below(&expander->random, COUNT_OF(layouts))];
    bool per_thread = binding == PARAM_OWN;
    bool written = binding != PARAM_GIVEN,
         uniform = !written && !expander->recipe.plain && one_in(expander, 3);
    text_format(&expander->text,
                OR("@group(0) @binding(%u) var<%s> %s: %s%s%s;\n",
                   "layout(binding = %u, %s) %s Block%u { %s %s%s; };\n"),
                binding,
                uniform   ? "uniform"
                : written ? "storage, read_write"
                          : "storage",
                name, per_thread ? "array<" : "", type->wgsl, per_thread ? ">" : "", binding,
                uniform ? "std140" : layout, uniform ? "uniform" : "buffer", binding, type->glsl,
                name, per_thread ? "[]" : "");
}

static void write_variable(Expander *expander, bool shared, const char *name, const Type *type) {
    text_format(&expander->text, OR("var<%s> %s: %s;\n", "%s%s %s;\n"),
                shared ? "workgroup" : "private", name, type->wgsl, shared ? "shared " : "",
                type->glsl, name);
}

static void write_declarations(Expander *expander, const Globals *globals) {
    Types *types = &expander->types;
    if (!expander->recipe.plain)
        text_add(&expander->text,
                 OR("enable f16;\nenable subgroups;\ndiagnostic(off, subgroup_uniformity);\n",
                    "#version 450\n"
                    "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                    "#extension GL_EXT_scalar_block_layout : require\n"
                    "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                    "#extension GL_KHR_shader_subgroup_ballot : require\n"
                    "#extension GL_KHR_shader_subgroup_shuffle : require\n"
                    "#extension GL_KHR_shader_subgroup_vote : require\n"));
    write_structs(expander);
    text_add(&expander->text, common_declarations);
    write_buffer(expander, PARAM_GIVEN, "given", globals->given);
    write_buffer(expander, PARAM_OWN, "own", globals->own);
    write_buffer(expander, PARAM_WHOLE, "whole", globals->whole);
    write_variable(expander, false, "kept", globals->kept);
    // These two arrays are too long to be a statement's subject, so their types are not kept.
    uint32_t type_count = types->all.count;
    if (globals->mine)
        write_variable(expander, true, "mine",
                       array_type(types, globals->mine, expander->workgroup_size));
    if (expander->facts & COOPERATES) {
        write_variable(expander, true, "tile",
                       array_type(types, types->scalars.items[0], expander->workgroup_size));
        text_add(&expander->text, OR("var<workgroup> best: atomic<i32>;\n", "shared int best;\n"));
    }
    types->all.count = type_count;
}

static void add_name(Expander *expander, Name name) {
    PUSH(expander->arena, expander->names, name);
}

// What has a value as a function starts. Each has a `seed`, and a `team` that is uniform.
static void add_inputs(Expander *expander, const Globals *globals) {
    const Type *u32 = expander->types.scalars.items[0];
    expander->names.count = 0;
    add_name(expander, (Name){"team", u32, .uniform = true});
    add_name(expander, (Name){"total", u32});
    add_name(expander, (Name){"spare", u32, .writable = true});
    add_name(expander, (Name){"seed", u32});
    add_name(expander, (Name){"given", globals->given});
    add_name(expander, (Name){"own[thread]", globals->own, .writable = true});
}

static void write_function(Expander *expander, const Globals *globals) {
    uint32_t number = expander->function_count, facts = expander->facts;
    bool collective = number && facts & COOPERATES;
    text_format(&expander->text,
                OR("\nfn part%u(seed: u32, team: u32, result: ptr<function, u32>) -> u32 {",
                   "\nuint part%u(uint seed, uint team, inout uint result) {"),
                number, number);
    add_inputs(expander, globals);
    add_name(expander, (Name){"kept", globals->kept, .writable = true});
    if (globals->mine)
        add_name(expander, (Name){"mine[lane]", globals->mine, .writable = true});
    add_name(expander,
             (Name){OR("(*result)", "result"), expander->types.scalars.items[0], .writable = true});
    expander->facts |= MAY_RETURN | (collective ? TOGETHER : 0);
    // Calls are inlined, so a long chain of them would make a program too large.
    expander->calls_left = number == 1;
    expand_statements(expander, STATEMENTS);
    expand(expander, "\n    return $u;\n}\n", NULL);
    expander->facts = facts;
    expander->function_is_collective[expander->function_count++] = collective;
}

static void write_entry_head(Expander *expander, const uint32_t size[3]) {
    const uint32_t *threads = expander->result->threads;
    bool subgroups = expander->facts & SUBGROUPS;
    text_format(&expander->text,
                OR("\n@compute @workgroup_size(%u, %u, %u)\n"
                   "fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) "
                   "group: vec3u,\n        @builtin(local_invocation_index) index: u32%s) {\n",
                   "\nlayout(local_size_x = %u, local_size_y = %u, local_size_z = %u) in;\n"
                   "void main() {\n"
                   "    uvec3 id = gl_GlobalInvocationID, group = gl_WorkGroupID;\n"
                   "    uint index = gl_LocalInvocationIndex%s;\n"),
                size[0], size[1], size[2],
                subgroups ? ", @builtin(subgroup_invocation_id) place: u32" : "", size[0], size[1],
                size[2], subgroups ? ", place = gl_SubgroupInvocationID" : "");
    text_format(&expander->text, "    thread = (id.z * %uu + id.y) * %uu + id.x;\n", threads[1],
                threads[0]);
    text_format(&expander->text, "    lane = index;%s\n", subgroups ? " member = place;" : "");
    expand(
        expander,
        "    " OR("let", "%u") " seed = words[thread % 61u] + thread / 61u;\n"
                               "    " OR("let",
                                         "%u") " team = group.x + 2u * group.y + 5u * group.z;\n",
        NULL);
}

static void write_entry(Expander *expander, const Globals *globals, const uint32_t size[3]) {
    write_entry_head(expander, size);
    add_inputs(expander, globals);
    expand(expander, "    kept = $t;", globals->kept);
    add_name(expander, (Name){"kept", globals->kept, .writable = true});
    if (globals->mine) {
        expand(expander, "\n    mine[lane] = $t;", globals->mine);
        add_name(expander, (Name){"mine[lane]", globals->mine, .writable = true});
    }
    expander->facts |= expander->facts & COOPERATES ? TOGETHER : 0;
    expander->calls_left = 1;
    if (expander->shares_loads)
        write_sharing_loop(expander);
    expand_statements(expander, 2 * STATEMENTS);
    expand_statement(
        expander,
        arena_format(expander->arena,
                     "{ " OR("var", "%%u") " @ = $u; " OR(
                         "let", "%%u") " @b = "
                                       "part%u(total, team, " OR("&", "") "@); total += @ ^ @b; }",
                     expander->function_count - 1),
        NULL);
    expand_statement(expander, "if (thread == 0u) { whole = $t; }", globals->whole);
    expand_statement(expander, "total ^= $u + spare;", NULL);
    text_add(&expander->text, "\n    totals[thread] = total;\n}\n");
}

// Keeps one language's half of each choice: the one that `mark` opens.
static const char *in_language(Arena *arena, const char *both, char mark) {
    Text text = text_new(arena);
    bool keep = true;
    for (const char *at = both; *at; at++) {
        if (*at <= '\3')
            keep = *at == mark || *at == '\3';
        else if (keep)
            text_add_bytes(&text, at, 1);
    }
    return text.data;
}

Generated generate_program(Arena *arena, Recipe recipe) {
    Generated result = {0};
    Expander expander = {arena, text_new(arena), recipe.seed * 0x9e3779b97f4a7c15U + 1,
                         .recipe = recipe, .result = &result};
    expander.types = (Types){arena, &expander.random};
    expander.function_is_collective = NEW_ARRAY(arena, bool, recipe.functions);
    uint32_t size[3];
    choose_features(&expander);
    choose_shape(&expander, size);
    Globals globals = choose_globals(&expander);
    write_declarations(&expander, &globals);
    while (expander.function_count < recipe.functions)
        write_function(&expander, &globals);
    if (expander.shares_loads)
        write_sharing_functions(&expander);
    write_entry(&expander, &globals, size);
    if (!(expander.facts & GLSL))
        result.wgsl = in_language(arena, expander.text.data, '\1');
    if (!(expander.facts & WGSL))
        result.glsl = in_language(arena, expander.text.data, '\2');
    return result;
}
