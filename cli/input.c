#include "input.h"

#include "files.h"
#include "image.h"
#include "npy.h"

#include <ctype.h>
#include <string.h>

FileType input_type(const char *path) {
    FileType type = parse_file_type(path);
    if (type != FILE_PRINTED)
        return type;
    Bytes start = file_load(path, false);
    return is_npy(start) ? FILE_NPY : is_picture(start) ? FILE_PICTURE : FILE_PRINTED;
}

// Ends a string after `length` characters, and gives what follows the one that it replaced.
static char *cut(char *text, size_t length) {
    char *rest = text + length + (text[length] != 0);
    text[length] = 0;
    return rest;
}

typedef struct Words {
    char **items;
    size_t count;
} Words;

// A line with semicolons or commas is split only at those. So an empty cell, or a decimal comma,
// is left as a word that is no number.
static void split_line(char *line, Words *words) {
    static const char padding[] = " \t\"";
    const char *separator = strchr(line, ';') ? ";" : strchr(line, ',') ? "," : NULL;
    for (bool more = line[strspn(line, " \t,;")]; more;) {
        line += strspn(line, padding);
        size_t length = strcspn(line, separator ? separator : padding);
        char *word = *APPEND(words->items, words->count) = line;
        more = separator ? line[length] : line[length + strspn(line + length, padding)];
        line = cut(line, length);
        while (length && strchr(padding, word[length - 1]))
            word[--length] = 0;
    }
}

// A spreadsheet writes errors such as #DIV/0! and #N/A, which must not pass for comments.
static void drop_comment(char *line) {
    char *mark = strchr(line, '#');
    if (mark && !isupper((unsigned char)mark[1]))
        *mark = 0;
}

// A single row or column gives one axis.
static Array read_text(Bytes file) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (memchr(file.data, 0, file.size))
        fail("standard input is not a .npy file, a picture or UTF-8 text; put raw bytes in a .bin "
             "file");
    char *rest = memcpy(allocate(file.size + 1, 1), file.data, file.size);
    if (!strncmp(rest, byte_order_mark, strlen(byte_order_mark)))
        rest += strlen(byte_order_mark);
    Words words = {0};
    size_t rows = 0, width = 0, uneven_row = 0;
    while (*rest) {
        char *line = rest;
        rest = cut(line, strcspn(line, "\r\n"));
        drop_comment(line);
        size_t before = words.count;
        split_line(line, &words);
        if (words.count == before)
            continue;
        if (!rows++)
            width = words.count;
        if (words.count - before != width && !uneven_row)
            uneven_row = rows;
    }
    shoal_arg numbers;
    const char *wrong = parse_numbers(words.items, words.count, false, &numbers);
    if (wrong)
        fail("standard input has '%.40s' in place of a number; give numbers such as -0.5, with "
             "commas or spaces between, and put '# ' before a heading",
             wrong);
    if (!rows)
        fail("standard input has no numbers");
    if (uneven_row)
        fail("row %zu of standard input does not have %zu numbers, as the first has", uneven_row,
             width);
    Shape shape = rows > 1 && width > 1 ? SHAPE(rows, width) : SHAPE(words.count);
    return (Array){dtype_of(numbers.type), shape, (char *)numbers.data};
}

Array input_array(const char *path, bool writable) {
    if (input_type(path) == FILE_PRINTED)
        return read_text(file_load(path, false));
    Array array;
    const char *problem = npy_parse(file_load(path, writable), &array);
    if (problem)
        fail("%s %s", input_name(path), problem);
    return array;
}

shoal_kernel *input_kernel(const Options *options) {
    shoal_kernel *kernel;
    if (is_standard_stream(options->file)) {
        Bytes code = file_load_start(options->file, KERNEL_READ_LIMIT);
        check(shoal_kernel_from_bytes(code.data, code.size, &options->kernel, &kernel));
    } else {
        check(shoal_kernel_from_file(options->file, &options->kernel, &kernel));
    }
    return kernel;
}
