#include "base/base.h"
#include "shoal.h"

static const struct {
    const char *name;
    size_t size;
} TYPES[] = {
    [SHOAL_TYPE_ANY] = {"any", 1}, [SHOAL_TYPE_BOOL] = {"bool", 1}, [SHOAL_TYPE_I8] = {"i8", 1},
    [SHOAL_TYPE_U8] = {"u8", 1},   [SHOAL_TYPE_I16] = {"i16", 2},   [SHOAL_TYPE_U16] = {"u16", 2},
    [SHOAL_TYPE_I32] = {"i32", 4}, [SHOAL_TYPE_U32] = {"u32", 4},   [SHOAL_TYPE_I64] = {"i64", 8},
    [SHOAL_TYPE_U64] = {"u64", 8}, [SHOAL_TYPE_F16] = {"f16", 2},   [SHOAL_TYPE_F32] = {"f32", 4},
    [SHOAL_TYPE_F64] = {"f64", 8},
};

const char *shoal_type_name(shoal_type type) {
    return (size_t)type < COUNT_OF(TYPES) ? TYPES[type].name : "unknown";
}

size_t shoal_type_size(shoal_type type) {
    return (size_t)type < COUNT_OF(TYPES) ? TYPES[type].size : 0;
}
