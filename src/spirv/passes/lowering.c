#include "spirv/passes/lowering.h"
#include "spirv/index_model.h"

uint32_t param_of(const Lowering *lowering, const Inst *variable) {
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++)
        if (lowering->signature->params[i].inst == variable)
            return i;
    return NOWHERE;
}

const char *name_of(const Lowering *lowering, const Inst *variable) {
    uint32_t param = param_of(lowering, variable);
    if (param != NOWHERE)
        return lowering->signature->params[param].info.name;
    return variable->name && *variable->name ? variable->name : "a local array";
}

void add_note(Lowering *lowering, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&lowering->notes, format, arguments);
    va_end(arguments);
    text_add(&lowering->notes, "\n");
}

void offer_choices(Lowering *lowering, Choices changes) {
    Choices offer = choices_with(lowering->choices, changes);
    if (!choices_equal(offer, lowering->choices))
        PUSH(lowering->module->arena, lowering->offers, offer);
}

bool may_reshape(const Lowering *lowering) {
    return lowering->variant->optimize && !lowering->choices.as_written;
}

Inst *first_loop(const Inst *function) {
    EACH_CHILD (label, function)
        if (block_merge(label) && block_merge(label)->op == SpvOpLoopMerge)
            return label;
    return NULL;
}

void note_loops(Lowering *lowering) {
    lowering->lowered->has_loops = first_loop(lowering->function);
}

Inst *move_to_top(Lowering *lowering, Inst *value) {
    Builder top = builder_at_top(lowering->module, lowering->function);
    move_to(&top, value);
    return value;
}

static Lowered *new_result(Arena *arena, const Signature *signature) {
    Lowered *lowered = NEW(arena, Lowered);
    lowered->whole_workgroups = signature->info.whole_workgroups;
    lowered->block_slot = lowered->fault_slot = lowered->fault_tag = lowered->print_slot = NOWHERE;
    for (int axis = 0; axis < 3; axis++)
        lowered->base_group[axis] = lowered->group_count[axis] = lowered->span[axis] =
            lowered->asked[axis] = NOWHERE;
    lowered->slots = NEW_ARRAY(arena, SlotKind, signature->info.param_count + 4);
    lowered->params = NEW_ARRAY(arena, Placement, signature->info.param_count);
    for (uint32_t i = 0; i < signature->info.param_count; i++)
        lowered->params[i] =
            (Placement){NOWHERE, NOWHERE, NOWHERE, NOWHERE, NOWHERE, .overwritten_below = NOWHERE};
    return lowered;
}

Lowering *lowering_new(Arena *arena, Module *module, EntryPoint *entry, const Target *target,
                       const Variant *variant, const ParamVariant *params) {
    Lowering *lowering = NEW(module->arena, Lowering);
    Signature *signature = reflect(module->arena, module, entry);
    *lowering = (Lowering){.module = module,
                           .entry = entry,
                           .function = entry->function,
                           .target = target,
                           .variant = variant,
                           .params = params,
                           .signature = signature,
                           .lowered = new_result(arena, signature),
                           .lasting = arena,
                           .notes = text_new(module->arena)};
    lowering->choices =
        choices_with(variant->choices, choices_forced(module->arena, module->debug));
    return lowering;
}

static FaultSite keep_site(Arena *arena, FaultSite site) {
    site.array = arena_string(arena, site.array);
    site.line.file = site.line.file ? arena_string(arena, site.line.file) : NULL;
    return site;
}

static IndexModel *keep_model(Arena *arena, const IndexModel *model) {
    IndexModel *kept = arena_copy(arena, model, sizeof *model);
    kept->terms = arena_copy(arena, model->terms, model->term_count * sizeof(Term));
    kept->inputs = arena_copy(arena, model->inputs, model->input_count * sizeof(uint32_t));
    kept->sizes = arena_copy(arena, model->sizes, model->size_count * sizeof(uint32_t));
    kept->accesses = NEW_ARRAY(arena, ModelAccess, model->access_count);
    for (uint32_t i = 0; i < model->access_count; i++) {
        kept->accesses[i] = model->accesses[i];
        kept->accesses[i].site = keep_site(arena, model->accesses[i].site);
    }
    return kept;
}

Lowered *lowering_result(Arena *arena, Lowering *lowering) {
    Lowered *lowered = lowering->lowered;
    lowered->notes = arena_copy(arena, lowering->notes.data, lowering->notes.size);
    lowered->offer_count = lowering->offers.count;
    lowered->offers = NEW_ARRAY(arena, Choices, lowered->offer_count);
    for (uint32_t i = 0; i < lowered->offer_count; i++)
        lowered->offers[i] = lowering->offers.items[i];
    lowered->site_count = lowering->sites.count;
    lowered->sites = NEW_ARRAY(arena, FaultSite, lowered->site_count);
    for (uint32_t i = 0; i < lowered->site_count; i++)
        lowered->sites[i] = keep_site(arena, lowering->sites.items[i]);
    if (lowered->model)
        lowered->model = keep_model(arena, lowered->model);
    if (lowered->sizes)
        lowered->sizes = keep_model(arena, lowered->sizes);
    if (lowered->premises)
        lowered->premises = keep_model(arena, lowered->premises);
    return lowered;
}
