// Saved kernels. docs/formats.md describes the file.
#include "core/kernel/kernel.h"

#include "core/kernel/saved_binary.h"
#include "lang/builder/compose.h"
#include "lang/detect.h"

#include <string.h>

#define MAGIC "\x89SHOAL\r\n"

enum { MAGIC_SIZE = 8, FORMAT_VERSION = 1 };
enum { STRICT = 1, CHECKED = 2, LENIENT = 4, FAST = 8 };

typedef enum Section {
    SECTION_LANGUAGE = 1,
    SECTION_FLAGS,
    SECTION_NAME,
    SECTION_ENTRY,
    SECTION_TEXT,
    SECTION_SPIRV,
    SECTION_BUILD_OPTIONS,
    SECTION_CONSTANT,
    SECTION_BINARY,
    SECTION_EXCERPT,
} Section;

bool is_saved_kernel(Bytes bytes) {
    return bytes.size >= MAGIC_SIZE && memcmp(bytes.data, MAGIC, MAGIC_SIZE) == 0;
}

static void add_number(Text *file, uint64_t number) {
    for (int shift = 0; shift < 64; shift += 8)
        text_add_bytes(file, &(uint8_t){(uint8_t)(number >> shift)}, 1);
}

static void add_section(Text *file, Section section, const uint64_t *numbers, size_t count,
                        Bytes bytes) {
    add_number(file, section);
    add_number(file, count * sizeof *numbers + bytes.size);
    for (size_t i = 0; i < count; i++)
        add_number(file, numbers[i]);
    text_add_bytes(file, bytes.data, bytes.size);
}

static Bytes string_bytes(const char *string) {
    return (Bytes){string, strlen(string)};
}

// The first for each pipeline is kept, which the low half of the key tells.
static void add_binary(Text *file, Map *added, Digest key, Bytes binary) {
    void **seen = map_slot(file->arena, added, &key.low, sizeof key.low);
    if (binary.size && !*seen)
        add_section(file, SECTION_BINARY, (uint64_t[]){key.low, key.high}, 2, binary);
    *seen = binary.size ? file : *seen;
}

static void add_excerpts(Text *file, const Composed *composed) {
    for (uint32_t i = 0; i < composed->excerpts.count; i++) {
        const Excerpt *excerpt = &composed->excerpts.items[i];
        uint64_t place[] = {excerpt->first_line, excerpt->last_line, excerpt->line,
                            excerpt->column};
        add_section(file, SECTION_EXCERPT, place, COUNT_OF(place),
                    string_bytes(excerpt->part->name));
    }
}

typedef struct Saving {
    shoal_kernel *kernel;
    const char *path;
    Bytes file;
} Saving;

static void write_sections(Arena *arena, void *state) {
    Saving *saving = state;
    const shoal_kernel *kernel = saving->kernel;
    const shoal_kernel_info *info = &kernel->signature->info;
    Text file = text_new(arena);
    text_add_bytes(&file, MAGIC, MAGIC_SIZE);
    add_number(&file, FORMAT_VERSION);
    uint64_t flags = kernel->strict * STRICT | kernel->checked * CHECKED |
                     kernel->lenient * LENIENT | kernel->fast * FAST;
    add_section(&file, SECTION_LANGUAGE, &(uint64_t){kernel->language}, 1, (Bytes){0});
    add_section(&file, SECTION_FLAGS, &flags, 1, (Bytes){0});
    add_section(&file, SECTION_NAME, NULL, 0, string_bytes(info->name));
    add_section(&file, SECTION_ENTRY, NULL, 0, string_bytes(info->entry));
    add_section(&file, SECTION_TEXT, NULL, 0, (Bytes){kernel->source.text, kernel->source.size});
    if (!kernel->source.size)
        add_section(&file, SECTION_SPIRV, NULL, 0,
                    kernel_is_native(kernel) ? (Bytes){0} : kernel_standard_spirv(arena, kernel));
    else if (kernel->composed)
        add_excerpts(&file, kernel->composed);
    add_section(&file, SECTION_BUILD_OPTIONS, NULL, 0, string_bytes(kernel->build_options));
    for (uint32_t i = 0; i < info->param_count; i++)
        if (kernel->constants[i].given)
            add_section(&file, SECTION_CONSTANT, &kernel->constants[i].constant, 1,
                        string_bytes(info->params[i]->name));
    Map added = {0};
    for (const Pipeline *pipeline = kernel->pipelines; pipeline; pipeline = pipeline->next) {
        Digest key;
        if (saved_binary_key(arena, kernel, pipeline, &key))
            add_binary(&file, &added, key, pipeline->binary);
    }
    // These keep the keys that they came with, so saving again vouches for none of them.
    for (uint32_t i = 0; i < kernel->binaries.count; i++)
        add_binary(&file, &added, kernel->binaries.items[i].key, kernel->binaries.items[i].binary);
    add_number(&file, hash_bytes(file.data, file.size));
    saving->file = (Bytes){file.data, file.size};
}

// A pipe can keep the write waiting, so that holds none of the kernel's locks.
static void save(Arena *arena, void *state) {
    Saving *saving = state;
    shoal_kernel *kernel = saving->kernel;
    mutex_lock(&kernel->compiling);
    mutex_lock(&kernel->lock);
    shoal_status status = arena_try(arena, write_sections, saving);
    mutex_unlock(&kernel->lock);
    mutex_unlock(&kernel->compiling);
    arena_check(arena, status ? status : file_save(saving->path, saving->file));
}

shoal_status kernel_save(shoal_kernel *kernel, const char *path) {
    TRY(drivers_check_process());
    return arena_try_once(save, &(Saving){kernel, path});
}

typedef struct Reader {
    Arena *arena;
    const char *name;
    Bytes rest;
} Reader;

static _Noreturn void fail_damaged(const Reader *reader) {
    arena_fail(reader->arena, SHOAL_ERROR_FILE,
               "%s is a damaged saved kernel; save it again from its source", reader->name);
}

static Reader take(Reader *reader, uint64_t size) {
    if (size > reader->rest.size)
        fail_damaged(reader);
    Reader part = {reader->arena, reader->name, {reader->rest.data, size}};
    reader->rest = (Bytes){(const char *)reader->rest.data + size, reader->rest.size - size};
    return part;
}

static uint64_t take_number(Reader *reader) {
    const uint8_t *bytes = take(reader, sizeof(uint64_t)).rest.data;
    uint64_t number = 0;
    for (int i = 7; i >= 0; i--)
        number = number << 8 | bytes[i];
    return number;
}

static Bytes keep_rest(const Reader *reader, Arena *arena) {
    return (Bytes){arena_copy(arena, reader->rest.data, reader->rest.size), reader->rest.size};
}

typedef struct Loading {
    shoal_kernel *kernel;
    const char *entry;
    LIST(Reader) constants;
    Composed composed; // with all that relocating a module needs, but not the parts' text
} Loading;

static Excerpt read_excerpt(Arena *arena, Reader content) {
    Source *part = NEW(arena, Source);
    Excerpt excerpt = {part};
    excerpt.first_line = take_number(&content);
    excerpt.last_line = take_number(&content);
    excerpt.line = take_number(&content);
    excerpt.column = take_number(&content);
    part->name = keep_rest(&content, arena).data;
    return excerpt;
}

static void read_section(Loading *loading, uint64_t section, Reader content) {
    shoal_kernel *kernel = loading->kernel;
    Arena *arena = &kernel->arena;
    uint64_t number =
        section == SECTION_LANGUAGE || section == SECTION_FLAGS || section == SECTION_BINARY
            ? take_number(&content)
            : 0;
    switch (section) {
    case SECTION_LANGUAGE:
        kernel->language = number <= SHOAL_LANGUAGE_SPIRV ? number : SHOAL_LANGUAGE_AUTO;
        break;
    case SECTION_FLAGS:
        kernel->strict |= (number & STRICT) != 0;
        kernel->fast |= (number & FAST) != 0;
        // What the caller asks for in opening it goes before what was saved.
        if (!kernel->checked && !kernel->lenient) {
            kernel->checked = number & CHECKED;
            kernel->lenient = !kernel->checked && number & LENIENT;
        }
        break;
    case SECTION_NAME:
        kernel->source.name = keep_rest(&content, arena).data;
        break;
    case SECTION_ENTRY:
        loading->entry = keep_rest(&content, arena).data;
        break;
    case SECTION_TEXT:
        source_set_text(arena, &kernel->source, content.rest);
        break;
    case SECTION_SPIRV:
        kernel->spirv = keep_rest(&content, arena);
        break;
    case SECTION_BUILD_OPTIONS:
        kernel->build_options = keep_rest(&content, arena).data;
        break;
    case SECTION_CONSTANT:
        PUSH(content.arena, loading->constants, content);
        break;
    case SECTION_BINARY: {
        SavedBinary saved = {.key = {number, take_number(&content)}};
        saved.binary = keep_rest(&content, arena);
        PUSH(arena, kernel->binaries, saved);
        break;
    }
    case SECTION_EXCERPT:
        PUSH(arena, loading->composed.excerpts, read_excerpt(arena, content));
        break;
    default:
        fail_damaged(&content);
    }
}

static void restore_constant(shoal_kernel *kernel, Reader content) {
    const shoal_kernel_info *info = &kernel->signature->info;
    uint64_t bits = take_number(&content);
    const char *name = keep_rest(&content, content.arena).data;
    for (uint32_t i = 0; i < info->param_count; i++)
        if (info->params[i]->kind == SHOAL_PARAM_CONSTANT && !strcmp(info->params[i]->name, name))
            kernel->constants[i] = (ParamVariant){.constant = bits, .given = true};
}

// Whoever asks for a language that is safe must not be given one that is not.
static void check_language(Arena *arena, const shoal_kernel *kernel, shoal_language expected,
                           const char *name) {
    if (kernel_is_native(kernel) && expected && expected != SHOAL_LANGUAGE_OPENCL &&
        expected != SHOAL_LANGUAGE_CUDA)
        arena_fail(arena, SHOAL_ERROR_FILE,
                   "%s is a saved kernel in %s, not %s; if you trust it as you would a program, "
                   "open it as that language",
                   name, shoal_language_name(kernel->language), shoal_language_name(expected));
}

void kernel_load(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                 const void *input) {
    const Bytes *file = input;
    Reader checksum = {scratch, kernel->source.name, *file};
    take(&checksum, MAGIC_SIZE);
    uint64_t version = take_number(&checksum);
    Reader sections = take(&checksum, checksum.rest.size - sizeof(uint64_t));
    if (take_number(&checksum) != hash_bytes(file->data, file->size - sizeof(uint64_t)))
        fail_damaged(&sections);
    if (version != FORMAT_VERSION)
        arena_fail(scratch, SHOAL_ERROR_UNSUPPORTED,
                   "%s was saved by a later Shoal than this one, " SHOAL_VERSION "; upgrade",
                   sections.name);
    if (options->macro_count)
        arena_fail(scratch, SHOAL_ERROR_USAGE, "%s is compiled, so it takes no macros",
                   sections.name);
    Loading loading = {.kernel = kernel};
    while (sections.rest.size) {
        uint64_t section = take_number(&sections);
        read_section(&loading, section, take(&sections, take_number(&sections)));
    }
    if (!kernel->language || !loading.entry || !kernel->source.text)
        fail_damaged(&sections);
    check_language(scratch, kernel,
                   options->language ? options->language : language_of_name(sections.name),
                   sections.name);

    shoal_kernel_options chosen = *options;
    chosen.entry = options->entry ? options->entry : loading.entry;
    if (kernel->language == SHOAL_LANGUAGE_WGSL)
        kernel_compile_wgsl(scratch, kernel);
    else if (!kernel_is_native(kernel))
        kernel_validate_spirv(scratch, kernel);
    kernel_reflect(scratch, kernel, &chosen);
    if (kernel->language == SHOAL_LANGUAGE_WGSL && loading.composed.excerpts.count) {
        loading.composed.name = kernel->source.name;
        kernel->composed = arena_copy(&kernel->arena, &loading.composed, sizeof(Composed));
        kernel_relocate(scratch, kernel);
    }
    for (uint32_t i = 0; i < loading.constants.count; i++)
        restore_constant(kernel, loading.constants.items[i]);
}
