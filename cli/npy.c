#include "npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char MAGIC[6] = {'\x93', 'N', 'U', 'M', 'P', 'Y'};
enum { MAX_RANK = 64, MAX_DEPTH = 32, MAX_HEADER = 1 << 20 };

// The header is a Python literal. After a problem, the parser sees only the end of the text.
typedef struct Parser {
    const char *at, *problem;
    bool latin1;
} Parser;

static void refuse(Parser *parser, const char *problem) {
    if (!parser->problem)
        parser->problem = problem;
    parser->at = "";
}

static void refuse_damage(Parser *parser) {
    refuse(parser, "has a damaged .npy header; write it again with numpy.save");
}

static bool accept(Parser *parser, const char *token) {
    parser->at += strspn(parser->at, " \t\r\n");
    if (strncmp(parser->at, token, strlen(token)) != 0)
        return false;
    parser->at += strlen(token);
    return true;
}

static void expect(Parser *parser, const char *token) {
    if (!accept(parser, token))
        refuse_damage(parser);
}

// Steps to the next item of a tuple, list or dict, or past its end.
static bool has_next(Parser *parser, const char *closer) {
    accept(parser, ",");
    return !accept(parser, closer) && !parser->problem;
}

static const char *parse_string(Parser *parser) {
    accept(parser, "u"); // from Python 2
    const char *quote = accept(parser, "'") ? "'" : accept(parser, "\"") ? "\"" : NULL;
    char *text = NULL;
    size_t size = 0;
    while (quote && *parser->at && *parser->at != *quote) {
        parser->at += parser->at[0] == '\\' && parser->at[1];
        unsigned char byte = *parser->at++;
        if (parser->latin1 && byte >= 0x80) {
            *APPEND(text, size) = (char)(0xc0 | byte >> 6);
            byte &= 0xbf;
        }
        *APPEND(text, size) = (char)byte;
    }
    *APPEND(text, size) = 0;
    expect(parser, quote ? quote : "'");
    return text;
}

static Shape parse_shape(Parser *parser) {
    Shape shape = {0};
    for (expect(parser, "("); has_next(parser, ")");) {
        if (!isdigit((unsigned char)*parser->at) || shape.rank == MAX_RANK) {
            refuse_damage(parser);
            break;
        }
        char *end;
        *APPEND(shape.extents, shape.rank) = strtoull(parser->at, &end, 10);
        parser->at = end + (*end == 'L');
    }
    return shape;
}

static Dtype parse_scalar(Parser *parser) {
    const char *name = parse_string(parser);
    const char *letter = name + (*name && strchr("<>|=", *name));
    char *end = NULL;
    uint64_t size =
        *letter && isdigit((unsigned char)letter[1]) ? strtoull(letter + 1, &end, 10) : 0;
    for (shoal_type type = SHOAL_TYPE_ANY; type <= SHOAL_TYPE_F64 && size && !*end; type++)
        if (*letter == type_letter(type) && (*letter == 'V' || size == shoal_type_size(type)))
            return (Dtype){type, *name == '>' && *letter != 'V' && size > 1, .size = size};
    if (*letter == 'c' && (size == 8 || size == 16) && !*end)
        return (Dtype){size == 8 ? SHOAL_TYPE_F32 : SHOAL_TYPE_F64, *name == '>', true, size};
    refuse(parser,
           format("has the dtype '%.20s', which no kernel takes; save integers or floats of "
                  "at most 64 bits",
                  name));
    return (Dtype){0};
}

static const char *parse_field_name(Parser *parser) {
    if (!accept(parser, "("))
        return parse_string(parser);
    parse_string(parser); // its title
    expect(parser, ",");
    const char *name = parse_string(parser);
    expect(parser, ")");
    return name;
}

static Dtype parse_dtype(Parser *parser, int depth) {
    if (!accept(parser, "["))
        return parse_scalar(parser);
    if (depth == MAX_DEPTH)
        refuse(parser, "has structs nested more than 32 deep");
    Dtype dtype = {0};
    while (has_next(parser, "]")) {
        expect(parser, "(");
        Field field = {parse_field_name(parser), dtype.size};
        expect(parser, ",");
        field.dtype = parse_dtype(parser, depth + 1);
        if (has_next(parser, ")")) {
            field.shape = parse_shape(parser);
            expect(parser, ")");
        }
        dtype.size = add(dtype.size, multiply(field.dtype.size, shape_count(field.shape)));
        if (*field.name) // else it is padding
            *APPEND(dtype.fields, dtype.field_count) = field;
    }
    if (!dtype.size)
        refuse(parser, "has a struct with nothing in it");
    return dtype;
}

static void parse_header(Parser *parser, Array *array) {
    bool has_order = false, has_shape = false;
    for (expect(parser, "{"); has_next(parser, "}");) {
        const char *key = parse_string(parser);
        expect(parser, ":");
        if (!strcmp(key, "descr")) {
            array->dtype = parse_dtype(parser, 0);
        } else if (!strcmp(key, "shape")) {
            array->shape = parse_shape(parser);
            has_shape = true;
        } else if (!strcmp(key, "fortran_order")) {
            array->fortran_order = accept(parser, "True");
            has_order = array->fortran_order || accept(parser, "False");
        } else {
            refuse_damage(parser);
        }
    }
    if (!array->dtype.size || !has_order || !has_shape)
        refuse_damage(parser);
}

bool is_npy(Bytes file) {
    return file.size >= sizeof MAGIC && !memcmp(file.data, MAGIC, sizeof MAGIC);
}

const char *npy_parse(Bytes file, Array *array) {
    if (file.size >= 2 && !memcmp(file.data, "PK", 2))
        return "is a .npz archive; write one array with numpy.save";
    if (file.size < 12 || !is_npy(file))
        return "is not a .npy file; write it with numpy.save, or name raw bytes .bin";
    int version = (unsigned char)file.data[6];
    if (version < 1 || version > 3)
        return format("is in version %d of the .npy format; save it in version 1, 2 or 3", version);
    size_t start = version == 1 ? 10 : 12;
    uint32_t header_size = 0;
    memcpy(&header_size, file.data + 8, start - 8);
    if (header_size > file.size - start || header_size > MAX_HEADER)
        return "is cut short or damaged in its .npy header; write it again with numpy.save";

    Parser parser = {format("%.*s", (int)header_size, file.data + start), .latin1 = version < 3};
    *array = (Array){.data = file.data + start + header_size};
    parse_header(&parser, array);
    if (parser.problem)
        return parser.problem;
    uint64_t size = array_size(array), present = file.size - start - header_size;
    if (size != present)
        return format("%s: its shape %s needs %" PRIu64 " bytes, and it has %" PRIu64
                      "; write it again with one numpy.save",
                      size > present ? "is cut short" : "has data after its array",
                      shape_text(array->shape), size, present);
    return NULL;
}

Bytes npy_header(const Array *array) {
    const char *text =
        format("{'descr': %s, 'fortran_order': %s, 'shape': %s, }", dtype_descr(&array->dtype),
               array->fortran_order ? "True" : "False", shape_text(array->shape));
    size_t length = strlen(text);
    char version = length > 65000 ? 2 : 1;
    for (size_t i = 0; i < length; i++)
        if (text[i] & 0x80)
            version = 3;
    size_t start = version == 1 ? 10 : 12;
    uint32_t padded = (start + length + 64) / 64 * 64 - start;
    Bytes header = {format("%*s%-*s\n", (int)start, "", (int)padded - 1, text), start + padded};
    memcpy(header.data, MAGIC, sizeof MAGIC);
    header.data[6] = version;
    header.data[7] = 0;
    memcpy(header.data + 8, &padded, start - 8);
    return header;
}
