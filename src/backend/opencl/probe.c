// The layouts of OpenCL C types. The driver gives only a type's name, so a kernel added to the
// user's source reports the size, offset and built-in type of it and of its members. The names of
// the members are read from the text.
#include "backend/opencl/internal.h"
#include "base/map.h"
#include "lang/scan.h"
#include "spirv/layout.h"

#include <stdlib.h>
#include <string.h>

static const char *const scalar_names[] = {
    [SHOAL_TYPE_I8] = "char",    [SHOAL_TYPE_U8] = "uchar",  [SHOAL_TYPE_I16] = "short",
    [SHOAL_TYPE_U16] = "ushort", [SHOAL_TYPE_I32] = "int",   [SHOAL_TYPE_U32] = "uint",
    [SHOAL_TYPE_I64] = "long",   [SHOAL_TYPE_U64] = "ulong", [SHOAL_TYPE_F16] = "half",
    [SHOAL_TYPE_F32] = "float",  [SHOAL_TYPE_F64] = "double"};

// What the probe writes for each part.
typedef struct Answer {
    cl_ulong size, offset;
    cl_ulong builtin; // 256 × components + shoal_type; or 0
} Answer;

// A type, a member, or the first element of an array.
typedef struct Part {
    const char *name, *type_name;
    uint32_t answer;
    bool array; // its one child is its element
    LIST(struct Part *) children;
} Part;

typedef struct Probe {
    Arena *arena;
    Map bodies; // from a struct's tag or typedef name to its opening brace; "" if there are two
    Map macros; // by name
    Text text;
    uint32_t part_count;
    const Answer *answers;
} Probe;

static void note_body(Probe *probe, Token name, const char *body) {
    if (!name.word || !body)
        return;
    void **slot = map_slot(probe->arena, &probe->bodies, name.start, name.size);
    *slot = (void *)(*slot && *slot != body ? "" : body);
}

// Structs and macros outside functions and other structs.
static void find_definitions(Probe *probe, const char *text) {
    bool in_typedef = false;
    for (Token token = first_token(text); token.size; token = skip_token(token)) {
        if (token_starts_directive(token, "define")) {
            Token name = next_token(next_token(token));
            *map_slot(probe->arena, &probe->macros, name.start, name.size) = probe;
        }
        in_typedef = token_is(token, "typedef") || (in_typedef && !token_is(token, ";"));
        if (token_is(token, "\"C\"")) // the brace of extern "C" opens no scope
            token = skip_token(token);
        else if (token_is(token, "{"))
            token = token_closing(token);
        if (!token_is(token, "struct"))
            continue;
        Token tag = skip_token(token);
        token = tag.word ? skip_token(tag) : tag;
        const char *body = map_get(&probe->bodies, tag.start, tag.size);
        Token alias = token;
        if (token_is(token, "{")) {
            note_body(probe, tag, body = token.start);
            alias = skip_token(token = token_closing(token));
        } else {
            token = tag;
        }
        if (in_typedef && token_is(skip_token(alias), ";"))
            note_body(probe, alias, body);
    }
}

// `path` leads from the type `root` to the part.
static Part *add_part(Probe *probe, const char *root, const char *path) {
    Part *part = NEW(probe->arena, Part);
    part->answer = probe->part_count++;
    if (*path)
        text_format(&probe->text,
                    "SHOAL_ASK(__typeof__(((%s *)0)->%s), __builtin_offsetof(%s, %s))\n", root,
                    path, root, path);
    else
        text_format(&probe->text, "SHOAL_ASK(%s, 0)\n", root);
    return part;
}

static void add_members(Probe *probe, Part *parent, const char *root, const char *path,
                        uint32_t depth);

// Adds a member and its array dimensions, and gives the token after them.
static Token add_member(Probe *probe, Part *parent, const char *root, const char *path, Token type,
                        Token name, uint32_t depth) {
    Arena *arena = probe->arena;
    path = arena_format(arena, "%s%s%s", path, *path ? "." : "", token_string(arena, name));
    Part *part = add_part(probe, root, path);
    part->name = token_string(arena, name);
    PUSH(arena, parent->children, part);
    Token next = skip_token(name);
    for (; token_is(next, "[") && ++depth < NATIVE_MAX_DEPTH;
         next = skip_token(token_closing(next))) {
        path = arena_format(arena, "%s[0]", path);
        Part *element = add_part(probe, root, path);
        part->array = true;
        PUSH(arena, part->children, element);
        part = element;
    }
    part->type_name = token_string(arena, type);
    add_members(probe, part, root, path, depth + 1);
    return next;
}

// A struct with anything but plain members and arrays, such as a pointer or an #if, gets none.
static void add_members(Probe *probe, Part *parent, const char *root, const char *path,
                        uint32_t depth) {
    const char *space = strrchr(parent->type_name, ' ');
    const char *name = space ? space + 1 : parent->type_name;
    const char *body = map_get(&probe->bodies, name, strlen(name));
    if (!body || !*body || depth >= NATIVE_MAX_DEPTH)
        return;
    Token token = first_token(body + 1), type = token;
    while (token.word && probe->part_count < NATIVE_MAX_PARTS) {
        for (; skip_token(token).word; token = skip_token(token))
            type = token;
        if (map_get(&probe->macros, token.start, token.size))
            break;
        token = add_member(probe, parent, root, path, type, token, depth);
        if (!token_is(token, ",") && !token_is(token, ";"))
            break;
        if (token_is(token = skip_token(token), "}"))
            return;
    }
    parent->children.count = 0;
}

static void add_prologue(Text *text) {
    text_add(text, "\n#line 1 \"probe\"\n"
                   "#define SHOAL_IS(T, U, code) + __builtin_types_compatible_p(T, U) * (code)\n"
                   "#define SHOAL_SHAPES(T, U, type) SHOAL_IS(T, U, 256 + type)");
    for (unsigned count = 2; count <= 16; count = count < 4 ? count + 1 : count * 2)
        text_format(text, " SHOAL_IS(T, U##%u, %u + type)", count, 256 * count);
    text_format(text,
                "\n#ifdef cl_khr_fp64\n#define SHOAL_DOUBLE(T) SHOAL_SHAPES(T, double, %d)\n"
                "#else\n#define SHOAL_DOUBLE(T)\n#endif\n"
                "#ifdef __clang__\n#define SHOAL_BUILTIN(T) SHOAL_DOUBLE(T) SHOAL_IS(T, half, %d)",
                SHOAL_TYPE_F64, 256 + SHOAL_TYPE_F16);
    for (shoal_type type = SHOAL_TYPE_I8; type <= SHOAL_TYPE_F32; type++)
        if (type != SHOAL_TYPE_F16)
            text_format(text, " SHOAL_SHAPES(T, %s, %d)", scalar_names[type], type);
    text_add(text, "\n#else\n#define SHOAL_BUILTIN(T) 0\n#endif\n"
                   "#define SHOAL_ASK(T, offset) *shoal_out++ = sizeof(T); *shoal_out++ = offset; "
                   "*shoal_out++ = SHOAL_BUILTIN(T);\n"
                   "__kernel void shoal_probe(__global ulong *shoal_out) {\n");
}

static shoal_status run_probe(const OpenclBuild *build, Answer *answers, size_t size) {
    const OpenclDevice *device = build->device;
    const OpenclFunctions *cl = &device->cl;
    const size_t one = 1;
    cl_int result;
    cl_kernel kernel = cl->CreateKernel(build->program, "shoal_probe", &result);
    cl_mem buffer =
        result ? NULL : cl->CreateBuffer(device->context, CL_MEM_WRITE_ONLY, size, NULL, &result);
    if (!result)
        result = cl->SetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (!result)
        result = cl->EnqueueNDRangeKernel(device->side_queue, kernel, 1, NULL, &one, &one, 0, NULL,
                                          NULL);
    if (!result)
        result = cl->EnqueueReadBuffer(device->side_queue, buffer, true, 0, size, answers, 0, NULL,
                                       NULL);
    if (buffer)
        cl->ReleaseMemObject(buffer);
    if (kernel)
        cl->ReleaseKernel(kernel);
    return opencl_check(result, "find the sizes of the kernel's types");
}

static const shoal_layout *layout_of(const Probe *probe, const Part *part) {
    const Answer *answer = &probe->answers[part->answer];
    if (answer->builtin)
        return layout_vector(probe->arena, answer->builtin % 256, answer->builtin / 256);
    if (part->array) {
        const Part *element = part->children.items[0];
        uint64_t stride = probe->answers[element->answer].size;
        if (stride && answer->size)
            return layout_array(probe->arena, layout_of(probe, element), answer->size / stride,
                                stride);
    }
    if (part->array || !part->children.count)
        return layout_opaque(probe->arena, part->array ? "array" : part->type_name, answer->size);
    shoal_member *members = NEW_ARRAY(probe->arena, shoal_member, part->children.count);
    for (uint32_t i = 0; i < part->children.count; i++) {
        const Part *member = part->children.items[i];
        members[i] =
            (shoal_member){member->name, probe->answers[member->answer].offset - answer->offset,
                           layout_of(probe, member)};
    }
    return layout_struct(probe->arena, part->type_name, members, part->children.count);
}

// Each asks less than the one before, for when a macro hides a member or a type is incomplete.
typedef enum Detail { DETAIL_MEMBERS, DETAIL_TYPES, DETAIL_VALUES } Detail;

static bool try_probe(Arena *arena, OpenclBuild *build, const char *text, OpenclType **types,
                      uint32_t count, Detail detail) {
    Probe probe = {.arena = arena, .text = text_new(arena)};
    Part **parts = NEW_ARRAY(arena, Part *, count);
    if (detail == DETAIL_MEMBERS)
        find_definitions(&probe, text);
    text_add(&probe.text, text);
    add_prologue(&probe.text);
    for (uint32_t i = 0; i < count; i++) {
        if (types[i]->layout || (detail == DETAIL_VALUES && !types[i]->by_value))
            continue;
        parts[i] = add_part(&probe, types[i]->name, "");
        parts[i]->type_name = types[i]->name;
        add_members(&probe, parts[i], types[i]->name, "", 0);
    }
    text_add(&probe.text, "}\n");
    if (!probe.part_count)
        return true;
    if (!opencl_build_try(arena, build, probe.text.data))
        return false;
    Answer *answers = NEW_ARRAY(arena, Answer, probe.part_count);
    arena_check(arena, run_probe(build, answers, probe.part_count * sizeof *answers));
    probe.answers = answers;
    for (uint32_t i = 0; i < count; i++) {
        if (parts[i]) {
            types[i]->layout = layout_of(&probe, parts[i]);
            types[i]->size = answers[parts[i]->answer].size;
        }
    }
    return true;
}

static void take_as_bytes(Arena *arena, OpenclType *type) {
    type->layout = layout_opaque(arena, type->name, 1);
    type->size = 1;
}

static void find_builtin(Arena *arena, OpenclType *type) {
    if (strcmp(type->name, "void") == 0)
        take_as_bytes(arena, type);
    size_t size = strcspn(type->name, "0123456789");
    char *end;
    unsigned long count = strtoul(type->name + size, &end, 10);
    count += end == type->name + size;
    if (*end || !(count == 3 || (count && 16 % count == 0)))
        return;
    for (shoal_type scalar = SHOAL_TYPE_I8; scalar <= SHOAL_TYPE_F64; scalar++) {
        if (token_is((Token){type->name, size}, scalar_names[scalar])) {
            type->layout = layout_vector(arena, scalar, count);
            type->size = shoal_type_size(scalar) * (count == 3 ? 4 : count);
        }
    }
}

void opencl_find_layouts(Arena *arena, OpenclBuild *build, const char *text, OpenclType **types,
                         uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        find_builtin(arena, types[i]);
    Detail detail = DETAIL_MEMBERS;
    while (!try_probe(arena, build, text, types, count, detail))
        if (detail++ == DETAIL_VALUES)
            arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
                       "cannot find the size of a type that a kernel takes by value; declare it "
                       "with a typedef, and use no name that begins with shoal_");
    for (uint32_t i = 0; i < count; i++)
        if (!types[i]->layout)
            take_as_bytes(arena, types[i]);
}
