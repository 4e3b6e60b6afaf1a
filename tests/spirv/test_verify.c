// The printer's text in full, and the verifier on modules that are broken on purpose.
#include "spirv/passes/pass.h"
#include "spirv/print.h"
#include "spirv/support.h"

#include <string.h>

static const char kernel[] = "#version 450\n"
                             "layout(local_size_x = 8) in;\n"
                             "layout(binding = 3) buffer C { float c[]; };\n"
                             "void main() {\n"
                             "    for (int k = -1; k < c.length(); k++)\n"
                             "        if (k > 0) c[k] = sqrt(c[k] * 0.25);\n"
                             "}\n";

// Runs the passes up to and including `last`.
static Lowering *lower_until(Arena *arena, const char *last) {
    static const Variant variant = {.dimensions = 1};
    static const ParamVariant params[1];
    Module *module = compile_text(arena, kernel);
    module->debug = "verify";
    // Versions of glslang differ in whether this comes before the binding, and in a return's line.
    EACH_CHILD (global, module->globals)
        remove_decoration(global, NO_MEMBER, SpvDecorationDescriptorSet);
    module->functions->first->last->last->line = (SourceLine){0};
    Lowering *lowering =
        lowering_new(arena, module, module->entries.items[0], &gpu_target, &variant, params);
    const LoweringPass *pass = lowering_passes;
    do
        run_pass(lowering, pass);
    while (strcmp(pass++->name, last) != 0);
    return lowering;
}

static void print_kernel(Arena *arena, void *state) {
    Text text = text_new(arena);
    print_module(&text, lower_until(arena, "promote_after_builtins")->module, NULL);
    assert_string_equal(text.data, state);
}

TEST(a_module_prints_as_text) {
    run_in_arena(print_kernel,
                 "compute entry %main, workgroup 8 1 1\n"
                 "struct C @Block\n"
                 "    c: array<f32, stride 4> @Offset(0)\n"
                 "%1: ptr<C> = Variable StorageBuffer @Restrict @Binding(3)\n"
                 "\n"
                 "function %main: void  // line 4\n"
                 "b1:\n"
                 "    %c_length: u32 = LaunchField #0\n"
                 "    Branch b2  // line 5\n"
                 "b2:\n"
                 "    %k: i32 = Phi -1 b1 %k.2 b7\n"
                 "    LoopMerge b8 b7 #0\n"
                 "    Branch b3\n"
                 "b3:\n"
                 "    %2: i32 = Bitcast %c_length\n"
                 "    %3: bool = SLessThan %k %2\n"
                 "    BranchConditional %3 b4 b8\n"
                 "b4:\n"
                 "    %4: bool = SGreaterThan %k 0  // line 6\n"
                 "    SelectionMerge b6 #0\n"
                 "    BranchConditional %4 b5 b6\n"
                 "b5:\n"
                 "    %5: ptr<f32> = AccessChain %1 0 %k\n"
                 "    %6: f32 = Load %5\n"
                 "    %7: f32 = FMul %6 0.25\n"
                 "    %8: f32 = Sqrt %7\n"
                 "    %9: ptr<f32> = AccessChain %1 0 %k\n"
                 "    Store %9 %8\n"
                 "    Branch b6\n"
                 "b6:\n"
                 "    Branch b7\n"
                 "b7:\n"
                 "    %k.2: i32 = IAdd %k 1  // line 5\n"
                 "    Branch b2\n"
                 "b8:\n"
                 "    Return\n",
                 SHOAL_OK, "");
}

static Inst *find(const Lowering *lowering, SpvOp op) {
    EACH_IN_FUNCTION (inst, lowering->function)
        if (inst->op == op)
            return inst;
    arena_fail(lowering->module->arena, SHOAL_ERROR_FAULT, "the kernel has no opcode %u", op);
}

static void remove_used_value(Lowering *lowering) {
    inst_remove(find(lowering, SpvOpFMul));
}

static void bypass_use_list(Lowering *lowering) {
    find(lowering, SpvOpStore)->operands[1].def = find(lowering, SpvOpFMul);
}

static void leave_scratch(Lowering *lowering) {
    find(lowering, SpvOpFMul)->scratch = lowering->function;
}

static void drop_operand(Lowering *lowering) {
    inst_erase_operands(find(lowering, SpvOpFMul), 1, 1);
}

static void mix_types(Lowering *lowering) {
    inst_set_operand(find(lowering, SpvOpFMul), 1, constant_u32(lowering->module, 1));
}

static void store_wrong_type(Lowering *lowering) {
    inst_set_operand(find(lowering, SpvOpStore), 1, constant_u32(lowering->module, 1));
}

static void use_before_definition(Lowering *lowering) {
    inst_set_operand(find(lowering, SpvOpFMul), 1, find(lowering, SpvOpExtInst));
}

static void define_in_one_arm(Lowering *lowering) {
    Inst *arm = find(lowering, SpvOpStore)->parent;
    inst_move(find(lowering, SpvOpIAdd), arm, arm->last);
}

static void drop_phi_input(Lowering *lowering) {
    inst_erase_operands(find(lowering, SpvOpPhi), 2, 2);
}

static void drop_terminator(Lowering *lowering) {
    inst_remove(find(lowering, SpvOpReturn));
}

static void drop_selection_merge(Lowering *lowering) {
    inst_remove(find(lowering, SpvOpSelectionMerge));
}

static void jump_into_loop(Lowering *lowering) {
    Inst *header = find(lowering, SpvOpPhi)->parent;
    Inst *first = first_block(lowering->function);
    Builder builder = builder_before(lowering->module, first->last);
    Conditional jump = build_if(&builder, constant_null(builder.module, type_bool(builder.module)));
    Inst *arm = builder.block;
    build_end_if(&builder, jump, NULL);
    set_branch(builder.module, arm, operand(header->last, 0));
}

static void share_chain(Lowering *lowering) {
    inst_set_operand(find(lowering, SpvOpStore), 0, find(lowering, SpvOpAccessChain));
}

static void compute_in_header(Lowering *lowering) {
    Builder builder = builder_before(lowering->module, find(lowering, SpvOpLoopMerge));
    build_with(&builder, SpvOpIAdd, find(lowering, SpvOpPhi), 1);
}

static void add_thread_id(Lowering *lowering) {
    thread_id(lowering, ID_LOCAL, 0);
}

static void add_launch_field(Lowering *lowering) {
    launch_field(lowering, &lowering->lowered->group_count[0], "groups", 1);
}

static void drop_slot(Lowering *lowering) {
    remove_decoration(lowering->signature->params[0].inst, NO_MEMBER, SpvDecorationBinding);
}

static void add_unused_variable(Lowering *lowering) {
    global_variable(lowering->module, SpvStorageClassWorkgroup, type_u32(lowering->module), NULL);
}

static void reorder_blocks(Lowering *lowering) {
    Inst *function = lowering->function;
    inst_move(function->last, function, function->first->next);
}

typedef struct Damage {
    const char *after;
    void (*run)(Lowering *lowering);
    const char *words;
} Damage;

static void run_as_pass(Arena *arena, void *state) {
    const Damage *damage = state;
    run_pass(lower_until(arena, damage->after), &(LoweringPass){"damage", damage->run});
}

TEST(each_flaw_is_found_and_named) {
    static const char early[] = "promote_after_builtins", last[] = "remove_unused_globals";
    static Damage damages[] = {
        {early, remove_used_value, "after 'damage': it uses something that was removed"},
        {early, bypass_use_list, "use list"},
        {early, leave_scratch, "scratch"},
        {early, drop_operand, "operands do not suit"},
        {early, mix_types, "= FMul %6 1" PRINTED_MARK},
        {early, store_wrong_type, "types of its operands"},
        {early, use_before_definition, "a value that does not dominate it"},
        {early, define_in_one_arm, "does not dominate the block it comes from"},
        {early, drop_phi_input, "a phi has no value"},
        {early, drop_terminator, "terminator"},
        {early, drop_selection_merge, "has no merge"},
        {early, jump_into_loop, "middle of a construct"},
        {early, share_chain, "sole use"},
        {early, compute_in_header, "a loop's header"},
        {last, add_thread_id, "a thread id is left"},
        {last, add_launch_field, "a launch field is left"},
        {last, drop_slot, "no slot"},
        {last, add_unused_variable, "unused"},
        {last, reorder_blocks, "structured order"}};
    for (size_t i = 0; i < COUNT_OF(damages); i++)
        run_in_arena(run_as_pass, &damages[i], SHOAL_ERROR_COMPILE, damages[i].words);
}

static void check_settings(Arena *arena, void *state) {
    check_debug_settings(arena, state, lowering_passes);
}

TEST(settings_that_cannot_be_followed_are_refused) {
    run_in_arena(check_settings, "verify,print=widen,skip=fold_rows,save=/a b", SHOAL_OK, "");
    run_in_arena(check_settings, "verify,prin", SHOAL_ERROR_USAGE, "SHOAL_DEBUG has 'prin'");
    run_in_arena(check_settings, "print=fold", SHOAL_ERROR_USAGE, "'print=fold'");
    run_in_arena(check_settings, "skip=inline_calls", SHOAL_ERROR_USAGE, "skip=fold_rows");
}

SUITE(CASE(a_module_prints_as_text), CASE(each_flaw_is_found_and_named),
      CASE(settings_that_cannot_be_followed_are_refused))
