#include "spirv/choices.h"

#include "base/debug.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define NAME_CHOICE(name) #name,
static const char *const names[sizeof(Choices)] = {EACH_CHOICE(NAME_CHOICE)};

// The choices are bytes, in the order of their names.
static uint8_t *values_of(Choices *choices) {
    return (uint8_t *)choices;
}

Choices choices_with(Choices choices, Choices changes) {
    for (size_t i = 0; i < sizeof choices; i++)
        if (values_of(&changes)[i])
            values_of(&choices)[i] = values_of(&changes)[i];
    return choices;
}

bool choices_equal(Choices a, Choices b) {
    return !memcmp(&a, &b, sizeof a);
}

Choices choices_forced(Arena *arena, const char *settings) {
    Choices choices = {0};
    for (size_t i = 0; settings && i < sizeof choices; i++) {
        const char *value = debug_value(arena, settings, names[i]);
        values_of(&choices)[i] = value ? (uint8_t)strtoul(value, NULL, 10) : 0;
    }
    return choices;
}

bool is_choice_setting(const char *setting, size_t size) {
    for (size_t i = 0; i < sizeof(Choices); i++) {
        size_t length = strlen(names[i]);
        char *end;
        if (size > length + 1 && !strncmp(setting, names[i], length) && setting[length] == '=')
            return strtoul(setting + length + 1, &end, 10) <= UINT8_MAX && end == setting + size;
    }
    return false;
}

const char *choices_text(Arena *arena, Choices choices) {
    Text text = text_new(arena);
    for (size_t i = 0; i < sizeof choices; i++)
        if (values_of(&choices)[i])
            text_format(&text, "%s%s=%u", text.size ? "," : "", names[i], values_of(&choices)[i]);
    return text.data;
}
