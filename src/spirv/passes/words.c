#include "spirv/passes/words.h"

#include "spirv/opcodes.h"
#include "spirv/passes/edit.h"
#include "spirv/type_layout.h"

typedef struct Rewriter {
    Builder builder;
    WordStore store;
    uint32_t size;
    Inst *words, *word_type;
} Rewriter;

// Where a value lies. Offsets and strides are in words.
typedef struct WordPlace {
    Inst *type;
    Inst *dynamic; // NULL, or added to `offset`
    uint32_t offset;
    bool whole_vectors;     // `dynamic` is a multiple of 4
    uint32_t matrix_stride; // of the member that holds it
    bool row_major;
    bool tight; // the parts follow each other, whatever the decorations say
} WordPlace;

static bool is_scalar(const Inst *type) {
    return type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat;
}

// A bool takes a word.
static uint32_t tight_size(Inst *type) {
    if (op_has(type->op, TRAIT_SCALAR_TYPE))
        return MAX(type_bits(type) / 32, 1);
    if (type->op != SpvOpTypeStruct)
        return type_child_count(type) * tight_size(type_child(type, 0));
    uint32_t size = 0;
    for (uint32_t i = 0; i < type->count; i++)
        size += tight_size(operand(type, i));
    return size;
}

// Between the elements, columns or components.
static uint32_t stride_of(const WordPlace *place) {
    if (place->tight)
        return tight_size(type_child(place->type, 0));
    switch (place->type->op) {
    case SpvOpTypeMatrix:
        return place->row_major ? type_bits(place->type) / 32 : place->matrix_stride;
    case SpvOpTypeVector:
        return place->row_major ? place->matrix_stride : type_bits(place->type) / 32;
    default:
        return decorated_value(place->type, NO_MEMBER, SpvDecorationArrayStride) / 4;
    }
}

static WordPlace child_place(WordPlace place, uint32_t index) {
    const Inst *type = place.type;
    if (type->op == SpvOpTypeStruct && place.tight) {
        for (uint32_t i = 0; i < index; i++)
            place.offset += tight_size(operand(type, i));
    } else if (type->op == SpvOpTypeStruct) {
        place.offset += decorated_value(type, index, SpvDecorationOffset) / 4;
        place.matrix_stride = decorated_value(type, index, SpvDecorationMatrixStride) / 4;
        place.row_major =
            place.matrix_stride && find_decoration(type, index, SpvDecorationRowMajor);
    } else {
        place.offset += index * stride_of(&place);
    }
    place.type = type_child(type, index);
    return place;
}

static WordPlace whole_block(const Inst *block) {
    return (WordPlace){.type = type_child(block->type, 0),
                       .whole_vectors = true,
                       .tight = pointer_storage(block) == SpvStorageClassFunction ||
                                pointer_storage(block) == SpvStorageClassWorkgroup};
}

typedef struct Extent {
    uint64_t size, alignment; // in words, under std430
    bool is_std430;
} Extent;

static Extent measure(WordPlace place) {
    place.offset = 0;
    uint32_t count = type_child_count(place.type);
    if (is_scalar(place.type))
        return (Extent){type_bits(place.type) / 32, MAX(type_bits(place.type) / 32, 1), true};
    if (place.type->op != SpvOpTypeStruct) {
        Extent part = measure(child_place(place, 0));
        uint64_t stride = stride_of(&place);
        uint64_t lanes = place.type->op == SpvOpTypeVector ? round_up(count, 2) : 1;
        return (Extent){count ? (count - 1) * stride + part.size : 0, part.alignment * lanes,
                        part.is_std430 && !place.row_major &&
                            stride == round_up(part.size, part.alignment)};
    }
    Extent whole = {0, 1, true};
    uint64_t next = 0;
    for (uint32_t i = 0; i < count; i++) {
        WordPlace member = child_place(place, i);
        Extent part = measure(member);
        whole.is_std430 &= part.is_std430 && member.offset == round_up(next, part.alignment);
        whole.size = MAX(whole.size, member.offset + part.size);
        whole.alignment = MAX(whole.alignment, part.alignment);
        bool padded = member.type->op != SpvOpTypeVector;
        next = member.offset + round_up(part.size, padded ? part.alignment : 1);
    }
    return whole;
}

bool block_is_std430(const Inst *block) {
    return measure(whole_block(block)).is_std430;
}

uint64_t block_size(const Inst *block) {
    return measure(whole_block(block)).size * 4;
}

static Inst *address(Builder *builder, Inst *dynamic, uint32_t offset) {
    return dynamic ? build_with(builder, SpvOpIAdd, dynamic, offset)
                   : constant_u32(builder->module, offset);
}

static WordPlace indexed_place(Builder *builder, WordPlace place, Inst *index) {
    uint64_t known;
    if (constant_value(index, &known))
        return child_place(place, (uint32_t)known);
    Inst *u32 = type_u32(builder->module);
    index = build_cast(builder, u32, index);
    uint32_t stride = stride_of(&place);
    Inst *step = build_with(builder, SpvOpIMul, index, stride);
    place.dynamic = place.dynamic ? BUILD(builder, SpvOpIAdd, u32, place.dynamic, step) : step;
    place.whole_vectors &= stride % 4 == 0;
    return child_place(place, 0);
}

static Inst *vector_pointer(Rewriter *rewriter, Inst *vectors, const WordPlace *place) {
    Builder *builder = &rewriter->builder;
    Inst *path[2];
    if (place->whole_vectors) {
        Inst *first = place->dynamic;
        first = first ? build_with(builder, SpvOpShiftRightLogical, first, 2) : NULL;
        path[0] = address(builder, first, place->offset / 4);
        path[1] = constant_u32(builder->module, place->offset % 4);
    } else {
        Inst *word = address(builder, place->dynamic, place->offset);
        path[0] = build_with(builder, SpvOpShiftRightLogical, word, 2);
        path[1] = build_with(builder, SpvOpBitwiseAnd, word, 3);
    }
    return build_access(builder, vectors, path, 2);
}

static Inst *word_pointer(Rewriter *rewriter, const WordPlace *place) {
    Builder *builder = &rewriter->builder;
    Inst *words = rewriter->words;
    if (rewriter->store == WORDS_IN_BUFFER || rewriter->store == WORDS_IN_UNIFORM_BLOCK)
        words = build_access(builder, words, INSTS(constant_u32(builder->module, 0)));
    if (rewriter->store == WORDS_IN_UNIFORM_BLOCK || rewriter->store == WORDS_IN_UNIFORM)
        return vector_pointer(rewriter, words, place);
    Inst *word = address(builder, place->dynamic, place->offset);
    if (rewriter->store == WORDS_IN_THREAD)
        word = build_with(builder, SpvOpUMod, word, rewriter->size);
    return build_access(builder, words, &word, 1);
}

static Inst *load_word(Rewriter *rewriter, const WordPlace *place) {
    Builder *builder = &rewriter->builder;
    if (rewriter->store != WORDS_IN_TEXTURE)
        return build_load(builder, word_pointer(rewriter, place));
    Module *module = builder->module;
    Inst *word = address(builder, place->dynamic, place->offset);
    Inst *x = build_with(builder, SpvOpUMod, word, rewriter->size);
    Inst *y = build_with(builder, SpvOpUDiv, word, rewriter->size);
    Inst *texel = BUILD(builder, SpvOpCompositeConstruct, type_vector(module, word->type, 2), x, y);
    Inst *texture = build_load(builder, rewriter->words);
    Inst *image = BUILD(builder, SpvOpImage, operand(texture->type, 0), texture);
    Inst *fetch = BUILD(builder, SpvOpImageFetch, type_vector(module, word->type, 4), image, texel);
    inst_add_literal(module, fetch, SpvImageOperandsLodMask);
    inst_add_operand(module, fetch, constant_bits(module, type_int(module, 32, true), 0));
    return build_extract(builder, fetch, 0);
}

// A 64-bit scalar is moved as a vector of two words.
static WordPlace as_pair(const Rewriter *rewriter, WordPlace place) {
    place.type = type_vector(rewriter->builder.module, rewriter->word_type, 2);
    place.row_major = false;
    return place;
}

static Inst *load(Rewriter *rewriter, WordPlace place) {
    Builder *builder = &rewriter->builder;
    if (place.type->op == SpvOpTypeBool)
        return build_with(builder, SpvOpINotEqual, load_word(rewriter, &place), 0);
    if (is_scalar(place.type))
        return build_cast(builder, place.type,
                          type_bits(place.type) == 64 ? load(rewriter, as_pair(rewriter, place))
                                                      : load_word(rewriter, &place));
    uint32_t count = type_child_count(place.type);
    Inst **parts = NEW_ARRAY(builder->module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = load(rewriter, child_place(place, i));
    return build(builder, SpvOpCompositeConstruct, place.type, parts, count);
}

static void store(Rewriter *rewriter, WordPlace place, Inst *value) {
    Builder *builder = &rewriter->builder;
    if (place.type->op == SpvOpTypeBool) {
        value = build_select(builder, value, constant_u32(builder->module, 1),
                             constant_u32(builder->module, 0));
        build_store(builder, word_pointer(rewriter, &place), value);
    } else if (!is_scalar(place.type)) {
        for (uint32_t i = 0; i < type_child_count(place.type); i++)
            store(rewriter, child_place(place, i), build_extract(builder, value, i));
    } else if (type_bits(place.type) == 64) {
        place = as_pair(rewriter, place);
        store(rewriter, place, build_cast(builder, place.type, value));
    } else {
        value = build_cast(builder, rewriter->word_type, value);
        build_store(builder, word_pointer(rewriter, &place), value);
    }
}

_Noreturn static void refuse(const Rewriter *rewriter, const Inst *inst) {
    arena_fail(rewriter->builder.module->arena, SHOAL_ERROR_UNSUPPORTED,
               "line %u: this back end cannot do this to memory that it must address by words, as "
               "it does a layout other than std430; choose another back end",
               inst->line.line);
}

// No other thread can see the word, so this need not be atomic.
static void update_own_word(Rewriter *rewriter, Inst *atomic, WordPlace place) {
    Builder *builder = &rewriter->builder;
    Inst *old = load(rewriter, place);
    Inst *value = operand(atomic, atomic->op == SpvOpAtomicCompareExchange ? 4 : 3);
    if (atomic->op == SpvOpAtomicCompareExchange) {
        Inst *same =
            BUILD(builder, SpvOpIEqual, type_bool(builder->module), old, operand(atomic, 5));
        value = build_select(builder, same, value, old);
    } else if (atomic->op == SpvOpAtomicAnd || atomic->op == SpvOpAtomicOr) {
        SpvOp op = atomic->op == SpvOpAtomicAnd ? SpvOpBitwiseAnd : SpvOpBitwiseOr;
        value = BUILD(builder, op, old->type, old, value);
    } else {
        refuse(rewriter, atomic);
    }
    store(rewriter, place, value);
    inst_replace(atomic, old);
}

static bool is_signed_extreme(const Inst *inst) {
    return inst->op == SpvOpAtomicSMin || inst->op == SpvOpAtomicSMax;
}

// GLSL takes the sign of an atomic minimum or maximum from the array's type. One of the other sign
// is slower; see backend/opengl/atomics.c.
static bool needs_signed_words(Inst *pointer) {
    EACH_USE (use, pointer)
        if (is_signed_extreme(use->user) ||
            (is_access_chain(use->user) && needs_signed_words(use->user)))
            return true;
    return false;
}

// An atomic on a float keeps its opcode, but then takes and gives the float's bits.
static void rewrite_atomic(Rewriter *rewriter, Inst *atomic, WordPlace place) {
    Builder *builder = &rewriter->builder;
    if (type_bits(place.type) != 32 ||
        (rewriter->store != WORDS_IN_BUFFER && rewriter->store != WORDS_IN_ARRAY))
        refuse(rewriter, atomic);
    Inst *on_word = inst_clone(builder->module, atomic);
    inst_set_operand(on_word, 0, word_pointer(rewriter, &place));
    for (uint32_t i = atomic->op == SpvOpAtomicCompareExchange ? 4 : 3; i < atomic->count; i++)
        inst_set_operand(on_word, i, build_cast(builder, rewriter->word_type, operand(atomic, i)));
    inst_move(on_word, atomic->parent, atomic);
    if (atomic->type) {
        on_word->type = rewriter->word_type;
        inst_replace_uses(atomic, build_cast(builder, atomic->type, on_word));
    }
    inst_remove(atomic);
}

static void rewrite_uses(Rewriter *rewriter, Inst *pointer, WordPlace place) {
    Builder *builder = &rewriter->builder;
    while (pointer->uses) {
        Inst *user = pointer->uses->user;
        *builder = builder_before(builder->module, user);
        if (is_access_chain(user)) {
            WordPlace inner = place;
            for (uint32_t i = 1; i < user->count; i++)
                inner = indexed_place(builder, inner, operand(user, i));
            rewrite_uses(rewriter, user, inner);
        } else if (user->op == SpvOpLoad ||
                   (user->op == SpvOpAtomicLoad && rewriter->store == WORDS_IN_THREAD)) {
            inst_replace(user, load(rewriter, place));
        } else if (user->op == SpvOpStore) {
            store(rewriter, place, operand(user, 1));
            inst_remove(user);
        } else if (!op_is_atomic(user->op)) {
            refuse(rewriter, user);
        } else if (rewriter->store == WORDS_IN_THREAD && user->count > 3) {
            update_own_word(rewriter, user, place);
        } else {
            rewrite_atomic(rewriter, user, place);
        }
    }
    inst_remove(pointer);
}

static Inst *declare_block(Module *module, const Inst *block, Inst *array) {
    Inst *type = type_struct(module, &array, 1);
    decorate(module, type, SpvDecorationBlock, 0);
    decorate_member(module, type, 0, SpvDecorationOffset, 0);
    Inst *variable = global_variable(module, pointer_storage(block), type, NULL);
    copy_decorations(module, variable, block);
    return variable;
}

static Inst *declare(Module *module, const Inst *block, WordStore store, uint32_t size,
                     Inst *word) {
    if (store == WORDS_IN_BUFFER)
        return declare_block(module, block, type_array(module, word, NULL, 4));
    if (store == WORDS_IN_ARRAY) {
        Inst *length = constant_u32(module, tight_size(type_child(block->type, 0)));
        Inst *array = type_array(module, word, length, 0);
        return block->parent == module->globals
                   ? global_variable(module, pointer_storage(block), array, NULL)
                   : build_variable(&(Builder){module, block->parent}, array);
    }
    if (store == WORDS_IN_THREAD)
        return global_variable(module, SpvStorageClassPrivate,
                               type_array(module, word, constant_u32(module, size), 0), NULL);
    if (store == WORDS_IN_TEXTURE) {
        Inst *image =
            type_image(module, word, SpvDim2D, false, false, false, false, SpvImageFormatUnknown);
        return global_variable(module, SpvStorageClassUniformConstant,
                               type_sampled_image(module, image), NULL);
    }
    Inst *vectors = type_array(module, type_vector(module, word, 4),
                               constant_u32(module, (uint32_t)MAX(divide_up(size, 4), 1)), 16);
    return store == WORDS_IN_UNIFORM
               ? global_variable(module, SpvStorageClassUniformConstant, vectors, NULL)
               : declare_block(module, block, vectors);
}

Inst *block_to_words(Module *module, Inst *block, WordStore store, uint32_t size) {
    Inst *word = type_int(module, 32, needs_signed_words(block));
    Rewriter rewriter = {{module}, store, size, declare(module, block, store, size, word), word};
    rewriter.words->name = block->name;
    rewrite_uses(&rewriter, block, whole_block(block));
    return rewriter.words;
}
