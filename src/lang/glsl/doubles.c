#include "lang/glsl/doubles.h"

#include <string.h>

// By this name of their first parameter, the definitions are told from the kernel's functions.
#define MARK "shoal_double"

static const struct {
    const char *name;
    bool unary, binary;
} functions[] = {
    {"sin", true},     {"cos", true},        {"tan", true},        {"asin", true},
    {"acos", true},    {"atan", true, true}, {"sinh", true},       {"cosh", true},
    {"tanh", true},    {"asinh", true},      {"acosh", true},      {"atanh", true},
    {"exp", true},     {"exp2", true},       {"log", true},        {"log2", true},
    {"radians", true}, {"degrees", true},    {"pow", false, true},
};

bool find_missing_doubles(Arena *arena, const char *log, uint32_t *wanted) {
    uint32_t before = *wanted;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strstr(log, arena_format(arena, "'%s' : no matching overloaded", functions[i].name)))
            *wanted |= 1U << i;
    return *wanted != before;
}

const char *define_doubles(Arena *arena, uint32_t wanted) {
    static const char *const types[][2] = {
        {"double", "float"}, {"dvec2", "vec2"}, {"dvec3", "vec3"}, {"dvec4", "vec4"}};
    Text text = text_new(arena);
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        for (size_t k = 0; k < COUNT_OF(types) && wanted >> i & 1; k++) {
            const char *name = functions[i].name, *wide = types[k][0], *narrow = types[k][1];
            if (functions[i].unary)
                text_format(&text, "%s %s(%s " MARK ") { return %s(%s(" MARK ")); }\n", wide, name,
                            wide, name, narrow);
            if (functions[i].binary)
                text_format(&text,
                            "%s %s(%s " MARK ", %s " MARK "2) { return %s(%s(" MARK "), %s(" MARK
                            "2)); }\n",
                            wide, name, wide, wide, name, narrow, narrow);
        }
    }
    return text.data;
}

void widen_doubles(Module *module) {
    EACH_CHILD (function, module->functions) {
        if (!function->first->name || strcmp(function->first->name, MARK) != 0)
            continue;
        EACH_IN_FUNCTION (inst, function) {
            inst->line = (SourceLine){0};
            if (inst->op == SpvOpExtInst)
                inst->type = function->type;
            else if (inst->op == SpvOpFConvert)
                inst_replace(inst, operand(inst, 0));
        }
    }
}
