// A lowered vertex kernel as vertex shaders, for transform feedback.
//
// The kernel becomes a function that reads textures and writes private arrays. Each pass adds a
// main of its own, which calls it and hands some of those arrays to the varyings.
#include "backend/opengl/translate.h"

#include "base/text.h"
#include "spirv/builder.h"
#include "spirv/passes/vertex.h"
#include "spirv/passes/words.h"

// Counts the threads of one vertex.
#define TURN_NAME "shoal_turn"

static const struct {
    SpvBuiltIn builtin;
    const char *name, *value;
} thread_ids[] = {
    {SpvBuiltInGlobalInvocationId, "shoal_global_id", "uvec3(thread, 0u, 0u)"},
    {SpvBuiltInWorkgroupId, "shoal_group_id", "uvec3(thread / local_size, 0u, 0u)"},
    {SpvBuiltInLocalInvocationId, "shoal_local_id", "uvec3(thread % local_size, 0u, 0u)"},
    {SpvBuiltInLocalInvocationIndex, "shoal_local_index", "thread % local_size"},
    // Lowering reads this only for a small number that the driver's compiler cannot foresee.
    {SpvBuiltInNumWorkgroups, "shoal_groups", "uvec3(thread + 1u)"},
};

static void replace_builtin(Module *module, Inst *variable, SpvBuiltIn builtin, Plan *plan) {
    size_t id = 0;
    while (id < COUNT_OF(thread_ids) && thread_ids[id].builtin != builtin)
        id++;
    if (id == COUNT_OF(thread_ids))
        arena_fail(module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "transform feedback has no built-in %d; choose another device", (int)builtin);
    plan->thread_ids |= 1U << id;
    variable->name = thread_ids[id].name;
    remove_decoration(variable, NO_MEMBER, SpvDecorationBuiltIn);
    pointer_set_storage(module, variable, SpvStorageClassPrivate);
}

static void find_outputs(const Program *program, Plan *plan) {
    const Lowered *lowered = program->lowered;
    plan->threads_per_vertex = 1;
    for (uint32_t i = 0; i < program->signature->info.param_count; i++) {
        const Placement *place = &lowered->params[i];
        const shoal_param *param = &program->signature->params[i].info;
        if (place->slot == NOWHERE || lowered->slots[place->slot] != SLOT_WRITABLE)
            continue;
        if (param->kind != SHOAL_PARAM_ATTRIBUTE)
            arena_fail(program->module->arena, SHOAL_ERROR_UNSUPPORTED,
                       "%s writes to %s, but without compute shaders a kernel can write only its "
                       "outputs; choose another device",
                       program->name, param->name);
        uint32_t size = (uint32_t)attribute_size(param, &program->params[i]);
        plan->outputs[plan->output_count++] =
            (Output){.slot = place->slot, .thread_size = size, .shift = place->shift};
        if (size % 4)
            plan->threads_per_vertex = 4;
    }
    for (uint32_t i = 0; i < plan->output_count; i++)
        plan->outputs[i].words = plan->outputs[i].thread_size * plan->threads_per_vertex / 4;
    if (lowered->fault_slot != NOWHERE)
        plan->outputs[plan->output_count++] =
            (Output){lowered->fault_slot, sizeof(VertexFault) / 4, .shift = NOWHERE};
}

// Outputs of one varying share a pass. A wider one is interleaved, which allows only one buffer.
static void plan_passes(Plan *plan) {
    CapturePass *shared = NULL;
    for (uint32_t i = 0; i < plan->output_count; i++) {
        uint32_t words = plan->outputs[i].words;
        if (words <= 4 && shared && shared->output_count < MAX_SEPARATE_CAPTURES) {
            shared->output_count++;
            shared->varying_count++;
            continue;
        }
        uint32_t piece = MIN(words, MAX_INTERLEAVED_WORDS);
        while (words % piece)
            piece--;
        CapturePass *pass = &plan->passes[plan->pass_count++];
        *pass = (CapturePass){i, 1, (uint32_t)divide_up(piece, 4), words / piece};
        shared = words <= 4 ? pass : NULL;
    }
}

// Where a thread has one element to itself, this gives the driver's compiler constant indices. With
// others it would test every word of the array at each store.
static void index_by_turn(Module *module, Inst *buffer, Inst *turn) {
    EACH_USE (use, buffer) {
        Builder builder = builder_before(module, use->user);
        inst_set_operand(use->user, 2, build_load(&builder, turn));
    }
}

static Inst *replace_buffer(const Dialect *dialect, Module *module, Inst *buffer, uint32_t slot,
                            Inst *turn, Plan *plan) {
    for (Output *output = plan->outputs; output < plan->outputs + plan->output_count; output++) {
        if (output->slot != slot)
            continue;
        const Inst *array = type_child(type_child(buffer->type, 0), 0);
        if (output->thread_size)
            output->element_size =
                find_decoration(array, NO_MEMBER, SpvDecorationArrayStride)->value;
        if (output->thread_size && output->thread_size == output->element_size)
            index_by_turn(module, buffer, turn);
        return block_to_words(module, buffer, WORDS_IN_THREAD, output->words);
    }
    return block_to_words(module, buffer, WORDS_IN_TEXTURE, dialect->texture_width);
}

void opengl_make_vertex_shader(const Dialect *dialect, const Program *program, Plan *plan) {
    Module *module = program->module;
    const Lowered *lowered = program->lowered;
    plan->local_size = lowered->local_size[0];
    plan->base_group = lowered->base_group[0];
    plan->span = lowered->span[0];
    plan->fault_tag = lowered->fault_tag;
    if (lowered->block_slot != NOWHERE)
        arena_fail(module->arena, SHOAL_ERROR_LIMIT,
                   "%s has more uniforms than a device without compute shaders takes; move the "
                   "large ones into a uniform block",
                   program->name);
    find_outputs(program, plan);
    plan_passes(plan);

    InstList variables = opengl_variables(module);
    Inst *turn = global_variable(module, SpvStorageClassPrivate, type_u32(module), NULL);
    turn->name = TURN_NAME;
    for (uint32_t i = 0; i < variables.count; i++) {
        Inst *variable = variables.items[i];
        const Decoration *builtin = find_decoration(variable, NO_MEMBER, SpvDecorationBuiltIn);
        const Decoration *slot = find_decoration(variable, NO_MEMBER, SpvDecorationBinding);
        if (builtin)
            replace_builtin(module, variable, (SpvBuiltIn)builtin->value, plan);
        else if (slot)
            replace_buffer(dialect, module, variable, slot->value, turn, plan)->name =
                arena_format(module->arena, SLOT_NAME, slot->value);
    }
    module->entries.items[0]->model = SpvExecutionModelVertex;
}

// A loop in main would count against the rounds that Mesa's CPU driver allows the kernel's own.
static void write_call(Text *text, const Plan *plan, const CapturePass *pass) {
    for (const Output *output = plan->outputs; output < plan->outputs + plan->output_count;
         output++) {
        for (uint32_t word = 0; word < output->words; word++)
            text_format(text, "    " SLOT_NAME "[%u] = 0u;\n", output->slot, word);
    }
    text_format(
        text,
        "    const uint local_size = %uu, threads = %uu, pieces = %uu;\n"
        "    uint vertex = uint(gl_VertexID) / pieces, piece = uint(gl_VertexID) %% pieces;\n"
        "    uint thread = vertex * threads;\n",
        plan->local_size, plan->threads_per_vertex, pass->pieces);
    for (uint32_t call = 0; call < plan->threads_per_vertex; call++) {
        for (size_t id = 0; id < COUNT_OF(thread_ids); id++) {
            if (plan->thread_ids >> id & 1)
                text_format(text, "    %s = %s;\n", thread_ids[id].name, thread_ids[id].value);
        }
        text_format(text, "    " TURN_NAME " = %uu;\n    " KERNEL_NAME "();\n    thread++;\n",
                    call);
    }
}

static void write_sum(Text *text, const Plan *plan, const Output *fault) {
    for (const Output *output = plan->outputs; output < fault; output++) {
        for (uint32_t word = 0; word < output->words; word++)
            text_format(text, "    " SLOT_NAME "[%u] += " SLOT_NAME "[%u];\n", fault->slot,
                        fault->words - 1, output->slot, word);
    }
}

// Declares the pass's varyings, and adds to `captures` what fills them.
static void write_varyings(Text *text, Text *captures, const Plan *plan, const CapturePass *pass) {
    static const char *const types[] = {"uint", "uvec2", "uvec3", "uvec4"};
    uint32_t varying = 0;
    for (uint32_t i = 0; i < pass->output_count; i++) {
        const Output *output = &plan->outputs[pass->first_output + i];
        uint32_t words = output->words / pass->pieces;
        for (uint32_t first = 0; first < words; first += 4, varying++) {
            uint32_t count = MIN(words - first, 4);
            text_format(text, "flat out %s " CAPTURE_NAME ";\n", types[count - 1], varying);
            for (uint32_t piece = 0; piece < pass->pieces; piece++) {
                text_format(captures, "    if (piece == %uu) " CAPTURE_NAME " = %s(", piece,
                            varying, types[count - 1]);
                for (uint32_t word = 0; word < count; word++)
                    text_format(captures, SLOT_NAME "[%u]%s", output->slot,
                                piece * words + first + word, word + 1 < count ? ", " : ");\n");
            }
        }
    }
}

static void write_main(Text *text, const Plan *plan, const CapturePass *pass) {
    Text captures = text_new(text->arena);
    text_add(text, "#undef main\n");
    write_varyings(text, &captures, plan, pass);
    text_add(text, "void main() {\n");
    write_call(text, plan, pass);
    if (!plan->outputs[pass->first_output].thread_size)
        write_sum(text, plan, &plan->outputs[pass->first_output]);
    text_format(text, "%s    gl_Position = vec4(0.0);\n}\n", captures.data);
}

Bytes opengl_write_passes(Arena *arena, const Plan *plan, const char *kernel) {
    Text text = text_new(arena);
    for (uint32_t i = 0; i < plan->pass_count; i++) {
        if (i)
            text_add_bytes(&text, "", 1);
        text_add(&text, kernel);
        write_main(&text, plan, &plan->passes[i]);
    }
    return (Bytes){text.data, text.size};
}
