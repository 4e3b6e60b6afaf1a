// Attributes and directives.
#include "lang/wgsl/parse.h"

#include <string.h>

typedef struct AttributeRule {
    const char *name;
    uint32_t places;
    uint32_t least, most; // arguments
    bool takes_words;
} AttributeRule;

static const AttributeRule rules[] = {
    [ATTRIBUTE_ALIGN] = {"align", ON_MEMBER, 1, 1},
    [ATTRIBUTE_BINDING] = {"binding", ON_VARIABLE, 1, 1},
    [ATTRIBUTE_BLEND_SRC] = {"blend_src", ON_MEMBER, 1, 1},
    [ATTRIBUTE_BUILTIN] = {"builtin", ON_MEMBER | ON_INPUT, 1, 2, true},
    [ATTRIBUTE_COMPUTE] = {"compute", ON_FUNCTION},
    [ATTRIBUTE_DIAGNOSTIC] = {"diagnostic", ON_FUNCTION | ON_STATEMENT},
    [ATTRIBUTE_EARLY_DEPTH_TEST] = {"early_depth_test", ON_FUNCTION, 0, 1, true},
    [ATTRIBUTE_FRAGMENT] = {"fragment", ON_FUNCTION},
    [ATTRIBUTE_GROUP] = {"group", ON_VARIABLE, 1, 1},
    [ATTRIBUTE_ID] = {"id", ON_OVERRIDE, 1, 1},
    [ATTRIBUTE_INTERPOLATE] = {"interpolate", ON_MEMBER | ON_INPUT, 1, 2, true},
    [ATTRIBUTE_INVARIANT] = {"invariant", ON_MEMBER | ON_INPUT},
    [ATTRIBUTE_LOCATION] = {"location", ON_MEMBER | ON_INPUT, 1, 1},
    [ATTRIBUTE_MUST_USE] = {"must_use", ON_FUNCTION},
    [ATTRIBUTE_SIZE] = {"size", ON_MEMBER, 1, 1},
    [ATTRIBUTE_SUBGROUP_SIZE] = {"subgroup_size", ON_FUNCTION, 1, 1},
    [ATTRIBUTE_VERTEX] = {"vertex", ON_FUNCTION},
    [ATTRIBUTE_WORKGROUP_SIZE] = {"workgroup_size", ON_FUNCTION, 1, 3},
};

// A word whose meaning comes from its place, so that it may be a keyword too.
static const char *parse_word(Parser *p) {
    if (p->token->kind < TOKEN_FIRST_KEYWORD || p->token->kind > TOKEN_RESERVED)
        wgsl_fail_expected(p, "a name");
    return p->token++->name->text;
}

// `seen` maps the rules of the filters on the same range to their severities.
static void parse_filter(Parser *p, Map *seen, bool may_repeat) {
    static const char *const severities[] = {"error", "warning", "info", "off"};
    wgsl_expect(p, TOKEN_OPEN_PAREN);
    Position at = p->token->at;
    const char *severity = parse_word(p);
    if (FIND_WORD(severities, severity) < 0)
        wgsl_fail(p->c, at, "a severity is 'error', 'warning', 'info' or 'off'");
    wgsl_expect(p, TOKEN_COMMA);
    const char *rule = parse_word(p);
    if (accept(p, TOKEN_DOT))
        rule = arena_format(p->c->arena, "%s.%s", rule, parse_word(p));
    accept(p, TOKEN_COMMA);
    wgsl_expect(p, TOKEN_CLOSE_PAREN);

    void **earlier = map_slot(p->c->arena, seen, rule, strlen(rule));
    if (*earlier && (!may_repeat || *earlier != severity))
        wgsl_fail(p->c, at, "there is already a diagnostic filter for '%s' here", rule);
    *earlier = (void *)severity;
    if (strcmp(rule, "subgroup_uniformity") == 0)
        p->unfiltered = strcmp(severity, "error") == 0;
}

static void parse_arguments(Parser *p, Attribute *attribute) {
    const AttributeRule *rule = &rules[attribute->kind];
    if (rule->most && accept(p, TOKEN_OPEN_PAREN)) {
        if (rule->takes_words) {
            attribute->word = parse_word(p);
            for (attribute->count = 1; wgsl_list_continues(p, TOKEN_CLOSE_PAREN); parse_word(p))
                attribute->count++;
        } else {
            ExprList arguments = wgsl_parse_list(p, TOKEN_CLOSE_PAREN);
            attribute->arguments = arguments.items;
            attribute->count = arguments.count;
        }
    }
    if (attribute->count < rule->least)
        wgsl_fail(p->c, attribute->at, "@%s needs an argument in parentheses", rule->name);
    if (attribute->count > rule->most)
        wgsl_fail(p->c, attribute->at, "@%s takes at most %u argument%s", rule->name, rule->most,
                  rule->most == 1 ? "" : "s");
}

Attribute *wgsl_parse_attributes(Parser *p) {
    Attribute *list = NULL;
    Map filters = {0};
    for (uint32_t seen = 0; peek(p, TOKEN_AT);) {
        Attribute *attribute = NEW(p->c->arena, Attribute);
        *attribute = (Attribute){.next = list, .at = p->token++->at};
        list = attribute;
        const char *name = parse_word(p);
        while (strcmp(rules[attribute->kind].name, name) != 0)
            if (++attribute->kind == COUNT_OF(rules))
                wgsl_fail(p->c, attribute->at, "@%s is not an attribute that Shoal knows", name);
        if (attribute->kind == ATTRIBUTE_DIAGNOSTIC) {
            parse_filter(p, &filters, false);
            continue;
        }
        if (seen & 1u << attribute->kind)
            wgsl_fail(p->c, attribute->at, "@%s is given twice", name);
        seen |= 1u << attribute->kind;
        parse_arguments(p, attribute);
    }
    return list;
}

void wgsl_check_placement(Parser *p, const Attribute *attributes, uint32_t place) {
    for (; attributes; attributes = attributes->next) {
        const AttributeRule *rule = &rules[attributes->kind];
        if (!(rule->places & place))
            wgsl_fail(p->c, attributes->at, "@%s does not belong here, but on %s", rule->name,
                      rule->places & ON_STATEMENT  ? "a function or a statement with braces"
                      : rule->places & ON_FUNCTION ? "a function"
                      : rule->places & ON_INPUT    ? "an entry point's input or output"
                      : rule->places & ON_MEMBER   ? "a struct member"
                      : rule->places & ON_OVERRIDE ? "an override"
                                                   : "a module-scope 'var'");
    }
}

static void parse_extensions(Parser *p, const char *const *known, size_t count) {
    do {
        Position at = p->token->at;
        const char *name = parse_word(p);
        if (wgsl_find_word(known, count, name) < 0) {
            Text list = text_new(p->c->arena);
            for (size_t i = 0; i < count; i++)
                text_format(&list, i ? ", %s" : "%s", known[i]);
            wgsl_fail(p->c, at, "Shoal lacks the extension '%s'; it has %s", name, list.data);
        }
        p->c->f16_enabled |= strcmp(name, "f16") == 0;
        p->c->matrices_enabled |= strstr(name, "subgroup_matrix") != NULL;
        p->c->subgroup_size_enabled |= strcmp(name, "subgroup_size_control") == 0;
        p->c->subgroups_enabled |= strcmp(name, "subgroups") == 0 || p->c->subgroup_size_enabled;
    } while (wgsl_list_continues(p, TOKEN_SEMICOLON));
}

void wgsl_parse_directives(Parser *p) {
    static const char *const enables[] = {"f16",
                                          "subgroups",
                                          "subgroup_size_control",
                                          "subgroup_matrix",
                                          "chromium_experimental_subgroup_matrix",
                                          "clip_distances",
                                          "dual_source_blending",
                                          "primitive_index"};
    static const char *const features[] = {"readonly_and_readwrite_storage_textures",
                                           "packed_4x8_integer_dot_product",
                                           "unrestricted_pointer_parameters",
                                           "pointer_composite_access",
                                           "uniform_buffer_standard_layout",
                                           "subgroup_id",
                                           "subgroup_uniformity",
                                           "swizzle_assignment",
                                           "texture_and_sampler_let",
                                           "texture_formats_tier1",
                                           "linear_indexing",
                                           "immediate_address_space",
                                           "fragment_depth",
                                           "buffer_view"};
    Map filters = {0};
    for (p->unfiltered = true;;) {
        if (accept(p, TOKEN_ENABLE)) {
            parse_extensions(p, enables, COUNT_OF(enables));
        } else if (accept(p, TOKEN_REQUIRES)) {
            parse_extensions(p, features, COUNT_OF(features));
        } else if (accept(p, TOKEN_DIAGNOSTIC)) {
            parse_filter(p, &filters, true);
            wgsl_expect(p, TOKEN_SEMICOLON);
        } else {
            break;
        }
    }
    // Kernels for wgpu use subgroups with no directive, and under no rule of uniformity.
    p->unfiltered &= p->c->subgroups_enabled;
}
