#include "options.h"

#include "files.h"
#include "help.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const COMMANDS[] = {"devices", "check", "compile", "run", "map"};

enum {
    FOR_DEVICES = 1 << COMMAND_DEVICES,
    FOR_CHECK = 1 << COMMAND_CHECK,
    FOR_COMPILE = 1 << COMMAND_COMPILE,
    FOR_RUN = 1 << COMMAND_RUN,
    FOR_MAP = 1 << COMMAND_MAP,
    FOR_LAUNCH = FOR_RUN | FOR_MAP,
    FOR_KERNEL = FOR_CHECK | FOR_COMPILE | FOR_RUN
};

// Id, name, whether it takes a value, and the commands that have it. The roles come first.
#define OPTIONS(X) \
    X(IN, "in", true, FOR_LAUNCH) \
    X(OUT, "out", true, FOR_LAUNCH) \
    X(SIZE, "size", true, FOR_LAUNCH) \
    X(SET, "set", true, FOR_KERNEL | FOR_MAP) \
    X(SAMPLE, "sample", true, FOR_RUN) \
    X(TYPE, "type", true, FOR_MAP) \
    X(CONVERT, "convert", false, FOR_RUN) \
    X(THREADS, "threads", true, FOR_LAUNCH) \
    X(GROUPS, "groups", true, FOR_RUN) \
    X(LOCAL, "local", true, FOR_RUN) \
    X(SHARED, "shared", true, FOR_RUN) \
    X(CHECKED, "checked", false, FOR_LAUNCH) \
    X(LENIENT, "lenient", false, FOR_KERNEL | FOR_MAP) \
    X(RACES, "races", false, FOR_LAUNCH) \
    X(NO_OPTIMIZE, "no-optimize", false, FOR_KERNEL | FOR_MAP) \
    X(TIME, "time", false, FOR_LAUNCH) \
    X(SAVE, "save", true, FOR_RUN) \
    X(ENTRY, "entry", true, FOR_KERNEL) \
    X(LANG, "lang", true, FOR_KERNEL) \
    X(DEFINE, "define", true, FOR_KERNEL) \
    X(INCLUDE, "include", true, FOR_KERNEL) \
    X(BUILD_OPTIONS, "build-options", true, FOR_KERNEL) \
    X(STRICT, "strict", false, FOR_KERNEL | FOR_MAP) \
    X(FAST, "fast", false, FOR_KERNEL | FOR_MAP) \
    X(DEVICE, "device", true, FOR_KERNEL | FOR_MAP | FOR_DEVICES) \
    X(OUTPUT, "output", true, FOR_COMPILE) \
    X(EMIT, "emit", true, FOR_COMPILE) \
    X(OPTIMIZED, "optimized", false, FOR_COMPILE) \
    X(JSON, "json", false, FOR_DEVICES | FOR_CHECK) \
    X(TEST, "test", false, FOR_DEVICES) \
    X(HELP, "help", false, 0) \
    X(VERSION, "version", false, 0)

#define AS_ID(id, name, valued, commands) OPTION_##id,
#define AS_GETOPT(id, name, valued, commands) {name, valued, NULL, FIRST_CODE + OPTION_##id},
#define AS_COMMANDS(id, name, valued, commands) commands,
enum { FIRST_CODE = 256 }; // past the letters
typedef enum OptionId { OPTIONS(AS_ID) OPTION_COUNT } OptionId;
static const struct option LONG_OPTIONS[] = {OPTIONS(AS_GETOPT){0}};
static const unsigned OPTION_COMMANDS[] = {OPTIONS(AS_COMMANDS)};

const char *role_option(Role role) {
    return format("--%s", LONG_OPTIONS[role].name);
}

// ---- Values ----

// The items of a list with commas, without the spaces round them.
static size_t split(const char *text, char ***items) {
    size_t count = 0;
    *items = NULL;
    do {
        text += strspn(text, " ");
        int length = (int)strcspn(text, ","), kept = length;
        while (kept && text[kept - 1] == ' ')
            kept--;
        *APPEND(*items, count) = format("%.*s", kept, text);
        text += length;
    } while (*text++);
    return count;
}

// Decimal or hexadecimal; a leading zero does not mean octal.
static bool parse_whole(const char *text, uint64_t *value) {
    char *end;
    errno = 0;
    *value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && !strcasecmp(dot, extension);
}

static bool has_jpeg_name(const char *path) {
    return has_extension(path, ".jpg") || has_extension(path, ".jpeg");
}

FileType parse_file_type(const char *path) {
    if (is_standard_stream(path))
        return FILE_PRINTED;
    if (has_extension(path, ".npy"))
        return FILE_NPY;
    if (has_extension(path, ".png") || has_jpeg_name(path))
        return FILE_PICTURE;
    if (has_extension(path, ".bin"))
        return FILE_BIN;
    fail_usage("cannot tell the format of '%s'; its name must end in .npy, .png, .jpg or .bin, and "
               "text goes through standard input or output, as NAME=-",
               path);
}

// By WGSL's name or NumPy's.
shoal_type parse_type(const char *text) {
    for (shoal_type type = SHOAL_TYPE_BOOL; type <= SHOAL_TYPE_F64; type++) {
        Dtype dtype = dtype_of(type);
        if (!strcasecmp(text, shoal_type_name(type)) || !strcasecmp(text, dtype_text(&dtype)))
            return type;
    }
    fail_usage("--type takes a number type, such as float32, uint8, i64 or bool; not '%s'", text);
}

Shape parse_extents(const char *option, const char *text) {
    char **items;
    Shape shape = {0};
    for (size_t count = split(text, &items); shape.rank < count;) {
        const char *item = items[shape.rank];
        // "1,000" is far more likely a thousand than 1 by 0.
        bool grouped = shape.rank && item[0] == '0' && isdigit((unsigned char)item[1]);
        if (!parse_whole(item, APPEND(shape.extents, shape.rank)) || grouped)
            fail_usage("%s takes whole numbers, one for each dimension, such as 1000 or 640,480; "
                       "not '%s'",
                       option, text);
    }
    return shape;
}

uint32_t parse_sampling(const char *text) {
    static const struct {
        const char *name;
        uint32_t flag;
    } modes[] = {{"nearest", 0},
                 {"linear", SHOAL_SAMPLE_LINEAR},
                 {"clamp", 0},
                 {"repeat", SHOAL_SAMPLE_REPEAT},
                 {"mirror", SHOAL_SAMPLE_MIRROR},
                 {"border", SHOAL_SAMPLE_BORDER}};
    char **items;
    uint32_t flags = 0;
    unsigned filters = 0, wraps = 0;
    for (size_t i = 0, count = split(text, &items); i < count; i++) {
        size_t mode = 0;
        while (mode < COUNT_OF(modes) && strcasecmp(items[i], modes[mode].name) != 0)
            mode++;
        if (mode == COUNT_OF(modes) || (mode < 2 ? filters++ : wraps++))
            fail_usage("--sample takes nearest or linear, and one of clamp, repeat, mirror and "
                       "border; not '%s'",
                       text);
        flags |= modes[mode].flag;
    }
    return flags;
}

const char *parse_numbers(char *const *words, size_t count, bool real, shoal_arg *numbers) {
    double *reals = allocate(count, sizeof *reals);
    uint64_t *wholes = allocate(count, sizeof *wholes);
    bool negative = false, huge = false;
    for (size_t i = 0; i < count; i++) {
        const char *item = words[i];
        if (!strcasecmp(item, "true") || !strcasecmp(item, "false"))
            item = strcasecmp(item, "true") ? "0" : "1";
        char *end;
        errno = 0;
        reals[i] = strtod(item, &end);
        if (!*item || *end || (errno && isinf(reals[i])))
            return words[i];
        bool minus = *item == '-';
        real |= !parse_whole(item + (minus || *item == '+'), &wholes[i]) ||
                (minus && wholes[i] > (uint64_t)INT64_MAX + 1);
        negative |= minus;
        huge |= !minus && wholes[i] > INT64_MAX;
        wholes[i] = minus ? -wholes[i] : wholes[i];
    }
    if (real || (negative && huge))
        *numbers = shoal_make_arg(SHOAL_ARG_VALUE, SHOAL_TYPE_F64, reals, count, sizeof *reals);
    else
        *numbers = shoal_make_arg(SHOAL_ARG_VALUE, huge ? SHOAL_TYPE_U64 : SHOAL_TYPE_I64, wholes,
                                  count, sizeof *wholes);
    return NULL;
}

shoal_arg parse_values(const Assignment *assignment, bool real) {
    char **items;
    size_t count = split(assignment->text, &items);
    shoal_arg values;
    const char *wrong = parse_numbers(items, count, real, &values);
    if (wrong)
        fail_usage("--set %s takes numbers such as 3, -0.5 or 1e-3, with commas between; not '%s'",
                   assignment->name, wrong);
    return values;
}

static shoal_language parse_language(const char *option, const char *text, const char *choices) {
    for (shoal_language language = SHOAL_LANGUAGE_WGSL; language <= SHOAL_LANGUAGE_SPIRV;
         language++)
        if (!strcasecmp(text, shoal_language_name(language)) &&
            strstr(choices, shoal_language_name(language)))
            return language;
    fail_usage("%s takes %s; not '%s'", option, choices, text);
}

// ---- Options ----

static void add_assignment(Options *options, Role role, const char *text) {
    const char *equals = strchr(text, '=');
    if (role == ROLE_SAMPLE && !equals) {
        options->sampling = parse_sampling(text);
        return;
    }
    if (!equals || equals == text || !equals[1])
        fail_usage("%s takes NAME=%s; not '%s'", role_option(role),
                   role <= ROLE_OUT ? "FILE" : "VALUE", text);
    Assignment assignment = {role, format("%.*s", (int)(equals - text), text), equals + 1};
    if (role <= ROLE_OUT)
        parse_file_type(assignment.text);
    if (role == ROLE_OUT && has_jpeg_name(assignment.text))
        fail_usage("shoal writes no JPEG, which would change the numbers; name %s .png instead",
                   assignment.text);
    if (role == ROLE_TYPE)
        parse_type(assignment.text);
    if (role == ROLE_SIZE)
        parse_extents("--size", assignment.text);
    if (role == ROLE_SET)
        parse_values(&assignment, false);
    if (role == ROLE_SAMPLE)
        parse_sampling(assignment.text);
    *APPEND(options->assignments, options->assignment_count) = assignment;
}

static void set_extents(shoal_launch_options *launch, uint64_t *extents, const char *option,
                        const char *text) {
    Shape shape = parse_extents(option, text);
    if (launch->dimensions)
        fail_usage("give --threads or --groups, and only once");
    if (shape.rank > SHOAL_MAX_DIMENSIONS)
        fail_usage("%s takes at most %d numbers", option, SHOAL_MAX_DIMENSIONS);
    for (size_t i = 0; i < shape.rank; i++)
        extents[i] = shape.extents[i];
    launch->dimensions = shape.rank;
}

static void set_sizes(uint32_t *sizes, size_t most, const char *option, const char *text) {
    Shape shape = parse_extents(option, text);
    for (size_t i = 0; i < most; i++) {
        uint64_t size = i < shape.rank ? shape.extents[i] : 1;
        if (shape.rank > most || size < 1 || size > UINT32_MAX)
            fail_usage("%s takes at most %zu of the numbers from 1 to 4294967295; not '%s'", option,
                       most, text);
        sizes[i] = size;
    }
}

static void add_string(const char *const **list, size_t *count, const char *text) {
    const char **items = (const char **)*list;
    *APPEND(items, *count) = text;
    *list = items;
}

static void apply(Options *options, OptionId id, const char *text) {
    shoal_kernel_options *kernel = &options->kernel;
    shoal_launch_options *launch = &options->launch;
    switch (id) {
    case OPTION_THREADS:
        set_extents(launch, launch->threads, "--threads", text);
        break;
    case OPTION_GROUPS:
        set_extents(launch, launch->groups, "--groups", text);
        break;
    case OPTION_LOCAL:
        set_sizes(launch->local_size, 3, "--local", text);
        break;
    case OPTION_SHARED:
        set_sizes(&launch->shared_memory, 1, "--shared", text);
        break;
    case OPTION_CHECKED:
        launch->checked = true;
        break;
    case OPTION_RACES:
        launch->races = true;
        break;
    case OPTION_LENIENT:
        options->kernel.lenient = true;
        break;
    case OPTION_NO_OPTIMIZE:
        options->context.unoptimized = true;
        break;
    case OPTION_CONVERT:
        options->convert = true;
        break;
    case OPTION_TIME:
        options->time = true;
        break;
    case OPTION_SAVE:
        options->save = text;
        break;
    case OPTION_ENTRY:
        kernel->entry = text;
        break;
    case OPTION_LANG:
        kernel->language =
            parse_language("--lang", text, "wgsl, glsl, vertex, opencl, cuda or spirv");
        break;
    case OPTION_DEFINE:
        add_string(&kernel->macros, &kernel->macro_count, text);
        break;
    case OPTION_INCLUDE:
        add_string(&kernel->include_folders, &kernel->include_folder_count, text);
        break;
    case OPTION_BUILD_OPTIONS:
        kernel->build_options = text;
        break;
    case OPTION_STRICT:
        kernel->strict = true;
        break;
    case OPTION_FAST:
        kernel->fast = true;
        break;
    case OPTION_DEVICE:
        options->context.device = text;
        break;
    case OPTION_OUTPUT:
        options->output = text;
        break;
    case OPTION_EMIT:
        options->emit_ir = !strcasecmp(text, "ir");
        options->emit =
            options->emit_ir || !strcasecmp(text, "saved")
                ? SHOAL_LANGUAGE_AUTO
                : parse_language("--emit", text, "spirv, opencl, cuda, glsl, wgsl, ir or saved");
        break;
    case OPTION_OPTIMIZED:
        options->optimized = true;
        break;
    case OPTION_TEST:
        options->test = true;
        break;
    case OPTION_JSON:
        options->json = true;
        break;
    default:
        add_assignment(options, (Role)id, text);
    }
}

static _Noreturn void print_and_exit(const char *text) {
    exit(fputs(text, stdout) < 0 || fflush(stdout) ? EXIT_FAULT : EXIT_SUCCESS);
}

static OptionId identify(int code, const char *word) {
    switch (code) {
    case 'D':
        return OPTION_DEFINE;
    case 'I':
        return OPTION_INCLUDE;
    case 'o':
        return OPTION_OUTPUT;
    case 'h':
        return OPTION_HELP;
    case ':':
        fail_usage("%s needs a value", word);
    case '?':
        if (optopt >= FIRST_CODE)
            fail_usage("--%s takes no value", LONG_OPTIONS[optopt - FIRST_CODE].name);
        fail_usage("there is no option %s", optopt ? format("-%c", optopt) : word);
    default:
        return (OptionId)(code - FIRST_CODE);
    }
}

static Command parse_command(const char *word) {
    if (!strcmp(word, "help"))
        print_and_exit(HELP);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (!strcmp(word, COMMANDS[i]))
            return (Command)i;
    fail_usage("there is no command '%s'; there are devices, check, compile, run and map", word);
}

static void check_whole(const Options *options, const bool *given) {
    const char *command = COMMANDS[options->command];
    for (int id = 0; id < OPTION_COUNT; id++)
        if (given[id] && !(OPTION_COMMANDS[id] & 1 << options->command))
            fail_usage("--%s is not an option of %s", LONG_OPTIONS[id].name, command);
    if (options->command == COMMAND_MAP && !options->file)
        fail_usage("map needs statements, such as 'c[i] = a[i] + b[i]'");
    if (options->command != COMMAND_DEVICES && !options->file)
        fail_usage("%s needs a kernel's file", command);
    if (options->command == COMMAND_COMPILE && !options->output)
        fail_usage("compile needs -o FILE, or -o - for standard output");
    if (options->command == COMMAND_RUN && !options->launch.dimensions &&
        !options->assignment_count)
        fail_usage(
            "run needs --threads X[,Y[,Z]], --groups X[,Y[,Z]], or arrays to infer them from");
    size_t readers = options->file && is_standard_stream(options->file);
    for (size_t i = 0; i < options->assignment_count; i++)
        readers += options->assignments[i].role == ROLE_IN &&
                   is_standard_stream(options->assignments[i].text);
    if (readers > 1)
        fail_usage("only one input can be -, which is standard input; put the others in files");
}

// With no launch to give them to, the values of --set are the kernel's constants.
static void set_constants(Options *options) {
    shoal_arg *constants = NULL;
    for (size_t i = 0; i < options->assignment_count; i++) {
        const Assignment *assignment = &options->assignments[i];
        *APPEND(constants, options->kernel.constant_count) =
            SHOAL_NAMED(assignment->name, parse_values(assignment, false));
    }
    options->kernel.constants = constants;
}

Options options_parse(int count, char **words) {
    Options options = {.emit = SHOAL_LANGUAGE_SPIRV,
                       .context = {sizeof options.context},
                       .kernel = {sizeof options.kernel},
                       .launch = {sizeof options.launch}};
    bool given[OPTION_COUNT] = {0};
    for (int code; (code = getopt_long(count, words, ":D:I:o:h", LONG_OPTIONS, NULL)) >= 0;) {
        OptionId id = identify(code, words[optind - 1]);
        if (id == OPTION_HELP)
            print_and_exit(HELP);
        if (id == OPTION_VERSION)
            print_and_exit(format("shoal %s\n", shoal_version()));
        apply(&options, id, optarg);
        given[id] = true;
    }
    if (optind == count) {
        fputs(HELP, stderr);
        exit(EXIT_USAGE);
    }
    options.command = parse_command(words[optind++]);
    if (options.command != COMMAND_DEVICES && optind < count)
        options.file = words[optind++];
    if (optind < count)
        fail_usage("'%s' is one word too many for %s", words[optind], COMMANDS[options.command]);
    check_whole(&options, given);
    if (options.command != COMMAND_RUN && options.command != COMMAND_MAP)
        set_constants(&options);
    return options;
}
