// Runs many of a kernel's threads on one thread of a CPU, in turns.
//
// A turn is the threads that run in step, in the lanes of one or more vectors. Where there are
// barriers, each turn is a coroutine: it runs up to a barrier, notes its place and lets the next
// one run. What it needs afterwards is kept in its frame. That works in any control flow, and a
// turn that has returned holds nobody up.
//
//     a = f(); barrier(); g(a);
//
//     do for (turn...) {
//         switch (place) { case 1: goto resume1; case DONE: continue; }
//         frame->a = f(); place = 1; continue;
//         resume1: g(frame->a); place = DONE;
//     } while (some turn is not done);
//
// A loop may pause in the same way, to let the holder of a lock run, or so that all turns go
// through memory together. Nobody passes a barrier while a turn is paused.
#include "emit/emitter.h"

// Rounds of a loop that waits for another thread, between pauses.
enum { SPINS = 16 };

uint32_t c_turns_along(const Emitter *out, uint32_t axis) {
    const Code *code = out->code;
    return (uint32_t)divide_up(out->turns.threads[axis], axis == 0   ? code_span(code)
                                                         : axis == 1 ? code->rows
                                                                     : 1);
}

uint32_t c_turn_count(const Emitter *out) {
    return c_turns_along(out, 0) * c_turns_along(out, 1) * c_turns_along(out, 2);
}

static bool are_coroutines(const Emitter *out) {
    return out->turns.interleaved && (c_turn_count(out) > 1 || out->turns.most_groups > 1);
}

// A loop that is resumed in its middle has two ways in, on which PoCL 7 recurses until it crashes.
// So for OpenCL each round of such a loop starts from the switch, and no cycle goes round it.
static bool needs_single_entries(const Emitter *out) {
    return out->code->dialect == DIALECT_OPENCL;
}

uint32_t c_frame_count(const Emitter *out) {
    return are_coroutines(out) ? c_turn_count(out) * out->turns.most_groups : 1;
}

void c_open_turns(Emitter *out) {
    Code *code = out->code;
    Turns *turns = &out->turns;
    const char *count = arena_format(code->arena, "%uu%s", c_turn_count(out),
                                     turns->most_groups > 1 ? " * groups" : "");
    turns->resumes = text_new(code->arena);
    turns->stops = 0;
    if (are_coroutines(out)) {
        code_line(code, "u16 places[%u] = {0};", c_frame_count(out));
        code_line(code, "u32 spins = 0;");
        code_open(code, "for (bool unfinished = true, paused = false; unfinished;)");
        code_line(code, "const bool held = paused;");
        code_line(code, "unfinished = paused = false;");
    }
    code_open(code, arena_format(code->arena, "for (u32 turn = 0; turn < %s; turn++)", count));
    code_line(code, "u8 *const frame = frames%s;",
              are_coroutines(out) ? " + turn * frame_size" : "");
    turns->dispatch_line = code->lines.count;
    turns->top_depth = code->depth + 1;
    PUSH(code->arena, code->lines, (Line){.depth = code->depth});
}

void c_close_turns(Emitter *out) {
    Code *code = out->code;
    if (are_coroutines(out)) {
        code->lines.items[out->turns.dispatch_line].text =
            arena_format(code->arena, "%sswitch (places[turn]) {%s case 0xffff: continue; }",
                         needs_single_entries(out) ? "dispatch: " : "", out->turns.resumes.data);
        code_line(code, "places[turn] = 0xffff;");
        code_line(code, "next_turn:;");
        code_close(code);
    }
    code_close(code);
}

// With a `condition`, the turn goes straight on unless that holds.
static void let_others_run(Emitter *out, const char *condition, bool at_barrier) {
    Code *code = out->code;
    uint32_t place = ++out->turns.stops;
    if (place == 0xffff)
        arena_fail(code->arena, SHOAL_ERROR_LIMIT,
                   "the kernel has more than 65,534 barriers; put them in a loop");
    code_line(code, "%s{ places[turn] = %u; unfinished = %strue; goto next_turn; }", condition,
              place, at_barrier ? "" : "paused = ");
    if (*condition && needs_single_entries(out))
        code_line(code, "{ places[turn] = %u; goto dispatch; }", place);
    code_line(code, "resume%u:;", place);
    text_format(&out->turns.resumes, " case %u: %sgoto resume%u;", place,
                at_barrier ? "if (held) { unfinished = true; continue; } " : "", place);
    code->epoch++;
    // Every turn comes to an outermost barrier, and to the top of a first loop, before any goes on.
    if (at_barrier ? code->depth == out->turns.top_depth
                   : place == 1 && !*condition && code->depth == out->turns.top_depth + 1)
        out->speculation.settled = out->speculation.count;
}

void c_wait_for_turns(Emitter *out) {
    if (are_coroutines(out))
        let_others_run(out, "", true);
}

void c_begin_round(Emitter *out, const Node *loop) {
    if (!are_coroutines(out))
        return;
    if (loop->spins)
        let_others_run(out, arena_format(out->code->arena, "if (++spins %% %d == 0) ", SPINS),
                       false);
    else if (loop->strides)
        let_others_run(out, "", false);
    else if (loop->suspends && needs_single_entries(out))
        let_others_run(out, "if (false) ", false);
    else if (loop->suspends)
        out->code->epoch++;
}
