// A print in words: where it happened, in which thread, and the values.
#include "core/device/print_log.h"

#include "base/real_text.h"
#include "base/text.h"
#include "core/device/fault.h"

#include <inttypes.h>
#include <string.h>

// The format is made here, of the flags and conversion that describe_print has checked.
static const char *conversion_of(Arena *arena, const PrintField *field, const char *size) {
    return arena_format(arena, "%%%s*.*%s%c", field->flags, size, field->conversion);
}

static const char *real_text(Arena *arena, const PrintField *field, uint64_t bits) {
    double value;
    float single;
    memcpy(&value, &bits, sizeof value);
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    value = field->bits == 64 ? value : single;
    if (!field->conversion)
        return exact_real_text(arena, value, field->bits);
    return with_plain_point(arena, arena_format(arena, conversion_of(arena, field, ""),
                                                field->width, field->precision, value));
}

// As in C, the conversion and not the value's type says whether it has a sign.
static const char *integer_text(Arena *arena, PrintField field, uint64_t bits) {
    if (!field.conversion)
        field = (PrintField){
            .bits = field.bits, .conversion = field.is_signed ? 'd' : 'u', .precision = -1};
    const char *format = conversion_of(arena, &field, "j");
    if (field.conversion != 'd' && field.conversion != 'i')
        return arena_format(arena, format, field.width, field.precision, (uintmax_t)bits);
    intmax_t value = field.bits == 64 ? (int64_t)bits : (int32_t)bits;
    return arena_format(arena, format, field.width, field.precision, value);
}

static const char *field_text(Arena *arena, const PrintField *field, uint64_t bits) {
    if (field->kind == SpvOpTypeFloat)
        return real_text(arena, field, bits);
    if (field->kind == SpvOpTypeBool && !field->conversion)
        return bits ? "true" : "false";
    return integer_text(arena, *field, bits);
}

const char *print_describe(Arena *arena, const FaultSites *sites, const PrintRecord *record) {
    const PrintSite *site = print_site_of(sites, record);
    Text text = text_new(arena);
    text_add(&text, site->line.file && *site->line.file ? site->line.file : sites->file);
    if (site->line.line)
        text_format(&text, ":%u", site->line.line);
    text_format(&text,
                ": %sthread (%u, %u, %u):", record->site & PRINT_ADDED_THREAD ? "added " : "",
                record->thread[0], record->thread[1], record->thread[2]);
    text_add(&text, site->field_count || *site->ending ? " " : "");
    const uint32_t *word = record->words;
    for (uint32_t i = 0; i < site->field_count; i++) {
        uint64_t bits = *word++;
        if (site->fields[i].bits == 64)
            bits |= (uint64_t)*word++ << 32;
        text_add(&text, site->fields[i].before);
        text_add(&text, field_text(arena, &site->fields[i], bits));
    }
    text_add(&text, site->ending);
    return text.data;
}
