// Moves staged values through workgroup memory. The elements of a chunk's array are dealt out to
// the threads in turn: along its lines, or down them where that is the way that the loads run. So
// neighbouring threads load neighbouring words, whichever way round the user's arrays are.
#include "spirv/passes/sharing/evaluate.h"

static uint32_t chunk_lines(const TilePlan *plan, const Staged *staged) {
    return plan->chunks[staged->loop->index] * staged->lines;
}

static Inst *element_type(Module *module, const Staged *staged) {
    return type_vector(module, staged->value->type, staged->width);
}

void declare_staged(Module *module, TilePlan *plan) {
    for (uint32_t i = 0; i < plan->staged.count; i++) {
        Staged *staged = &plan->staged.items[i];
        uint32_t length = plan->buffers * chunk_lines(plan, staged) * staged->pitch;
        Inst *type =
            type_array(module, element_type(module, staged), constant_u32(module, length), 0);
        staged->variable = global_variable(module, SpvStorageClassWorkgroup, type, NULL);
        staged->variable->name = (const char *[]){"by_column", "by_row", "by_round"}[staged->way];
    }
}

typedef struct Slot {
    Inst *line, *element;
} Slot;

static uint32_t count_turns(const TilePlan *plan, const Staged *staged) {
    return (uint32_t)divide_up((uint64_t)chunk_lines(plan, staged) * staged->elements,
                               plan_threads(plan));
}

// The element that the thread fills in one turn. Threads that are left over repeat the last.
static Slot slot_of(const TileCode *code, Builder *builder, const Staged *staged, uint32_t turn) {
    uint32_t lines = chunk_lines(code->plan, staged), threads = plan_threads(code->plan);
    uint32_t run = staged->along_rounds ? lines : staged->elements;
    uint32_t last = lines * staged->elements - 1, skipped = turn * threads;
    Inst *number = code->thread;
    // Otherwise the turns differ by a constant, which costs the thread no register.
    if (skipped % run || skipped + threads - 1 > last) {
        number = build_glsl(builder, GLSLstd450UMin, number->type,
                            INSTS(build_with(builder, SpvOpIAdd, number, skipped),
                                  constant_u32(builder->module, last)));
        skipped = 0;
    }
    Inst *along = build_with(builder, SpvOpUMod, number, run);
    Inst *across =
        build_with(builder, SpvOpIAdd, build_with(builder, SpvOpUDiv, number, run), skipped / run);
    return staged->along_rounds ? (Slot){along, across} : (Slot){across, along};
}

static Inst *fetch_element(const TileCode *code, Builder *builder, const Staged *staged,
                           Inst *first, Slot slot) {
    TileCode there = *code;
    Inst *line = slot.line;
    for (const SliceLoop *loop = staged->inner; loop != staged->loop; loop = loop->outer) {
        there.rounds[loop->index] = build_with(builder, SpvOpUMod, line, constant_trips(loop));
        line = build_with(builder, SpvOpUDiv, line, constant_trips(loop));
    }
    there.rounds[staged->loop->index] = build_binary(builder, SpvOpIAdd, first, line);
    Frame frame = frame_new(&there, *builder);
    if (staged->way != WHOLE_TILE) {
        uint32_t lanes = code->plan->lanes[staged->way];
        Inst *at = build_multiply_add(builder, build_with(builder, SpvOpUDiv, slot.element, lanes),
                                      lanes * staged->width,
                                      build_with(builder, SpvOpUMod, slot.element, lanes));
        at = build_binary(builder, SpvOpIAdd, code->origin.at[staged->way], at);
        frame_spread(&frame, staged->way, at, staged->width, lanes);
    }
    Inst **copies = evaluate(&frame, staged->value);
    return staged->width == 1 ? copies[0]
                              : build(builder, SpvOpCompositeConstruct,
                                      element_type(builder->module, staged), copies, staged->width);
}

void fetch_chunk(TileCode *code, Builder *builder, const SliceLoop *loop, Inst *first,
                 Fetched *fetched) {
    const TilePlan *plan = code->plan;
    for (uint32_t i = 0, next = 0; i < plan->staged.count; i++) {
        const Staged *staged = &plan->staged.items[i];
        for (uint32_t turn = 0; staged->loop == loop && turn < count_turns(plan, staged); turn++) {
            Inst *element =
                fetch_element(code, builder, staged, first, slot_of(code, builder, staged, turn));
            if (next == fetched->count)
                PUSH(builder->module->arena, *fetched, build_variable(builder, element->type));
            build_store(builder, fetched->items[next++], element);
        }
    }
}

static Inst *element_pointer(Builder *builder, const Staged *staged, Slot slot) {
    Inst *index = build_multiply_add(builder, slot.line, staged->pitch, slot.element);
    return build_access(builder, staged->variable, &index, 1);
}

void store_chunk(TileCode *code, Builder *builder, const SliceLoop *loop, Inst *start,
                 const Fetched *fetched) {
    const TilePlan *plan = code->plan;
    for (uint32_t i = 0, next = 0; i < plan->staged.count; i++) {
        const Staged *staged = &plan->staged.items[i];
        for (uint32_t turn = 0; staged->loop == loop && turn < count_turns(plan, staged); turn++) {
            Slot slot = slot_of(code, builder, staged, turn);
            slot.line = build_multiply_add(builder, start, staged->lines, slot.line);
            Inst *element = build_load(builder, fetched->items[next++]);
            build_store(builder, element_pointer(builder, staged, slot), element);
        }
    }
}

Inst **read_staged(Frame *frame, const Staged *staged) {
    const TileCode *code = frame->code;
    Builder *builder = &frame->builder;
    Inst *line = constant_u32(builder->module, 0), *lane = line;
    uint32_t lines = 1, lanes = 1, count = copy_count(frame, staged->value);
    for (const SliceLoop *loop = staged->inner; loop != staged->loop; loop = loop->outer) {
        line = build_multiply_add(builder, code->rounds[loop->index], lines, line);
        lines *= constant_trips(loop);
    }
    line = build_multiply_add(builder, code->in_chunk[staged->loop->index], lines, line);
    if (staged->way != WHOLE_TILE) {
        lane = code->lane[staged->way];
        lanes = code->plan->lanes[staged->way];
    }
    Inst **copies = NEW_ARRAY(builder->module->arena, Inst *, count);
    for (uint32_t first = 0; first < count; first += staged->width) {
        Slot slot = {line, build_with(builder, SpvOpIAdd, lane, first / staged->width * lanes)};
        Inst *element = build_load(builder, element_pointer(builder, staged, slot));
        for (uint32_t i = 0; i < staged->width; i++)
            copies[first + i] = staged->width == 1 ? element : build_extract(builder, element, i);
    }
    return copies;
}
