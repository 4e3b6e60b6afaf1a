// The command line, parsed. What is wrong with it ends the process with EXIT_USAGE.
#pragma once

#include "array.h"

typedef enum Command {
    COMMAND_DEVICES,
    COMMAND_CHECK,
    COMMAND_COMPILE,
    COMMAND_RUN,
    COMMAND_MAP
} Command;

typedef enum Role {
    ROLE_IN,
    ROLE_OUT,
    ROLE_SIZE,
    ROLE_SET,
    ROLE_SAMPLE,
    ROLE_TYPE,
    ROLE_COUNT
} Role;

// --in NAME=TEXT and its like.
typedef struct Assignment {
    Role role;
    const char *name, *text;
} Assignment;

typedef enum FileType { FILE_NPY, FILE_PICTURE, FILE_BIN, FILE_PRINTED } FileType;

typedef struct Options {
    Command command;
    const char *file; // of the kernel; for a map, its statements
    const char *output, *save;
    bool convert, json, time, test;
    shoal_language emit; // SHOAL_LANGUAGE_AUTO is a saved kernel, unless it is the IR
    bool emit_ir, optimized;
    shoal_context_options context;
    shoal_kernel_options kernel;
    shoal_launch_options launch;
    uint32_t sampling;
    Assignment *assignments;
    size_t assignment_count;
} Options;

Options options_parse(int count, char **words);

// The option for a role, such as "--in".
const char *role_option(Role role);
// These read the text of an assignment, which options_parse has checked.
FileType parse_file_type(const char *path);
Shape parse_extents(const char *option, const char *text);
shoal_type parse_type(const char *text);
uint32_t parse_sampling(const char *text);
// Whole numbers stay exact unless the kernel's type is `real`.
shoal_arg parse_values(const Assignment *assignment, bool real);
// The same for any words. Gives the first that is not a number, or NULL.
const char *parse_numbers(char *const *words, size_t count, bool real, shoal_arg *numbers);
