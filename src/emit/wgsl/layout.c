// WGSL's rules for layouts. It has no attribute for an offset or a stride, but a member's @size can
// move the members that follow it.
#include "emit/wgsl/writer.h"

#include "spirv/opcodes.h"
#include "spirv/type_layout.h"

typedef struct Extent {
    uint64_t size, alignment; // as WGSL gives them
    bool fits;                // its offsets and strides can be declared
} Extent;

// What a type's layout depends on besides its own decorations.
typedef struct Setting {
    bool uniform;           // the address space, in which aggregates keep to multiples of 16
    uint32_t matrix_stride; // of the member that holds it; 0 for a row-major one
} Setting;

static Extent measure(Inst *type, Setting setting);

static uint64_t offset_of(const Inst *type, uint32_t member) {
    return decorated_value(type, member, SpvDecorationOffset);
}

static Extent measure_member(Inst *type, uint32_t member, bool uniform) {
    bool row_major = find_decoration(type, member, SpvDecorationRowMajor);
    uint32_t stride = row_major ? 0 : decorated_value(type, member, SpvDecorationMatrixStride);
    Extent extent = measure(operand(type, member), (Setting){uniform, stride});
    if (uniform && !op_has(operand(type, member)->op, TRAIT_NUMERIC_TYPE))
        extent.fits &= offset_of(type, member) % 16 == 0 &&
                       (member + 1 == type->count || offset_of(type, member + 1) % 16 == 0);
    return extent;
}

static Extent measure_struct(Inst *type, bool uniform) {
    Extent whole = {0, 1, type->count && !offset_of(type, 0)};
    for (uint32_t i = 0; i < type->count; i++) {
        Extent member = measure_member(type, i, uniform);
        uint64_t offset = offset_of(type, i);
        whole.fits &= member.fits && offset >= whole.size && offset % member.alignment == 0;
        whole.size = offset + member.size;
        whole.alignment = MAX(whole.alignment, member.alignment);
    }
    whole.size = round_up(whole.size, whole.alignment);
    return whole;
}

static Extent measure(Inst *type, Setting setting) {
    if (type->op == SpvOpTypeStruct)
        return measure_struct(type, setting.uniform);
    if (op_has(type->op, TRAIT_SCALAR_TYPE | TRAIT_VECTOR_TYPE)) {
        uint64_t count = type_components(type), each = divide_up(type_bits(type), 8);
        return (Extent){count * each, (count == 3 ? 4 : count) * each, true};
    }
    Extent part = measure(type_child(type, 0), setting);
    uint64_t stride = type->op == SpvOpTypeMatrix
                          ? setting.matrix_stride
                          : decorated_value(type, NO_MEMBER, SpvDecorationArrayStride);
    return (Extent){type_child_count(type) * stride, part.alignment,
                    part.fits && stride == round_up(part.size, part.alignment) &&
                        (!setting.uniform || stride % 16 == 0)};
}

bool writer_can_lay_out(Inst *type, bool uniform) {
    return measure(type, (Setting){uniform}).fits;
}

uint64_t writer_member_size(Inst *type, uint32_t member) {
    if (member + 1 == type->count)
        return 0;
    Extent own = measure_member(type, member, false);
    uint64_t start = offset_of(type, member), next = offset_of(type, member + 1);
    uint64_t usual = round_up(start + own.size, measure_member(type, member + 1, false).alignment);
    return own.fits && next > usual ? next - start : 0;
}
