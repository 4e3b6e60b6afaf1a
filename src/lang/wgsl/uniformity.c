// A barrier or subgroup operation must be reached by all of its threads together.
//
// This is the specification's analysis. Each function gets a graph in which an edge from A to B
// means that A is uniform only if B is. Callers see only a summary of it.
#include "lang/wgsl/builtin.h"

typedef struct Edge {
    struct Edge *next;
    struct Node *to;
} Edge;

typedef struct Node {
    Edge *edges;
    const Position *condition; // for messages: it decides what runs
    const Position *source;    // it may differ between threads
    uint32_t input;            // 1 + an Input, for what the caller gives
    uint32_t visited;
    struct Node *parent; // in the last search
} Node;

// A caller gives its control flow, and each argument's value and what it points to.
typedef uint32_t Input;
enum { INPUT_CONTROL };
#define INPUT_VALUE(parameter) (1 + 2 * (parameter))
#define INPUT_CONTENTS(parameter) (2 + 2 * (parameter))

typedef struct Dependence {
    LIST(Input) inputs;
    const Position *source;
} Dependence;

typedef struct Summary {
    const Expr **needed_by; // for each Input: a built-in call that needs it uniform, or NULL
    Dependence result;
    Dependence *outputs; // for each pointer parameter: what it points to afterwards
} Summary;

// What is known of a local name.
typedef struct Flow {
    Node *value;
    Node *contents;    // of function memory, at this point of the walk
    Node *output;      // of a pointer parameter, on return
    uint32_t declared; // the length of the log then
    uint32_t stamp;
} Flow;

typedef struct Change {
    Flow *variable;
    Node *contents;
} Change;

// A point where paths meet. An arrival looks only at the changes since the one before.
typedef struct Join {
    uint32_t start, synced; // lengths of the log
    bool reached;
    Map nodes;
    LIST(Change) merged;
} Join;

typedef struct Requirement {
    Node *node;
    const Expr *call, *collective;
} Requirement;

typedef struct Analysis {
    Compiler *c;
    Scope scope;
    const Function *function;
    LIST(Change) log; // each assignment, with what it replaced
    LIST(Requirement) requirements;
    LIST(Node *) queue;
    Node *result;
    Node *target; // of the assignment in hand
    Join *exit, *repeat;
    uint32_t stamp, steps;
} Analysis;

static Node *visit(Analysis *a, Node *control, const Expr *expr);
static Node *walk(Analysis *a, Node *control, const Stmt *statement);

static void step(Analysis *a) {
    if (++a->steps > MAX_UNIFORMITY_STEPS)
        wgsl_fail_limit(a->c, a->function->decl->at, "steps of uniformity analysis",
                        MAX_UNIFORMITY_STEPS);
}

static Node *depend(Analysis *a, Node *from, Node *to) {
    step(a);
    Edge *edge = NEW(a->c->arena, Edge);
    *edge = (Edge){from->edges, to};
    from->edges = edge;
    return from;
}

static Node *new_node(Analysis *a, Node node) {
    Node *copy = NEW(a->c->arena, Node);
    *copy = node;
    return copy;
}

static Node *both(Analysis *a, Node *first, Node *second) {
    return first == second ? first : depend(a, depend(a, new_node(a, (Node){0}), first), second);
}

static Node *varying(Analysis *a, const Position *source) {
    return new_node(a, (Node){.source = source});
}

static Node *decide(Analysis *a, Node *control, const Expr *condition) {
    return depend(a, new_node(a, (Node){.condition = &condition->at}),
                  visit(a, control, condition));
}

static void assign(Analysis *a, Flow *variable, Node *contents) {
    PUSH(a->c->arena, a->log, (Change){variable, variable->contents});
    variable->contents = contents;
}

// Whether this is a scan's first change to a variable that outlives the join.
static bool is_first_change(Analysis *a, const Join *join, Flow *variable) {
    step(a);
    bool first = variable->stamp != a->stamp && variable->declared < join->start;
    variable->stamp = a->stamp;
    return first;
}

// Gives the variables the contents that they had when the log had that length.
static void rewind_to(Analysis *a, const Join *join, uint32_t length) {
    a->stamp++;
    for (uint32_t end = a->log.count; length < end; length++) {
        Change change = a->log.items[length];
        if (is_first_change(a, join, change.variable) &&
            change.variable->contents != change.contents)
            assign(a, change.variable, change.contents);
    }
}

static Join new_join(const Analysis *a) {
    return (Join){a->log.count, a->log.count};
}

static void arrive(Analysis *a, Join *join) {
    for (a->stamp++; join->synced < a->log.count; join->synced++) {
        Change change = a->log.items[join->synced];
        if (!is_first_change(a, join, change.variable))
            continue;
        Node **node =
            (Node **)map_slot(a->c->arena, &join->nodes, &change.variable, sizeof change.variable);
        if (!*node) {
            *node = new_node(a, (Node){0});
            PUSH(a->c->arena, join->merged, (Change){change.variable, *node});
            if (join->reached && change.contents)
                depend(a, *node, change.contents);
        }
        if (change.variable->contents)
            depend(a, *node, change.variable->contents);
    }
    join->reached = true;
}

static void leave(Analysis *a, const Join *join) {
    rewind_to(a, join, join->synced);
    for (uint32_t i = 0; i < join->merged.count; i++)
        assign(a, join->merged.items[i].variable, join->merged.items[i].contents);
}

static void declare(Analysis *a, Decl *decl, Node *value, Node *contents) {
    decl->flow = NEW(a->c->arena, Flow);
    *decl->flow = (Flow){value, .declared = a->log.count};
    if (contents)
        assign(a, decl->flow, contents);
}

// What is read through a reference or pointer, given where that points.
static Node *contents_of(Analysis *a, const Expr *view, Node *address) {
    if (view->root->space == SPACE_FUNCTION)
        return both(a, address, view->root->flow->contents);
    return view->root->access == ACCESS_READ ? address : varying(a, &view->at);
}

static void require(Analysis *a, Node *node, const Expr *call, const Expr *collective) {
    PUSH(a->c->arena, a->requirements, (Requirement){node, call, collective});
}

static Node *apply(Analysis *a, const Dependence *dependence, Node *const *inputs) {
    Node *node =
        depend(a, new_node(a, (Node){.source = dependence->source}), inputs[INPUT_CONTROL]);
    for (uint32_t i = 0; i < dependence->inputs.count; i++)
        depend(a, node, inputs[dependence->inputs.items[i]]);
    return node;
}

static bool is_function_pointer(const Type *type) {
    return type->kind == TYPE_POINTER && type->space == SPACE_FUNCTION;
}

static Node *visit_call(Analysis *a, Node *control, const Expr *call) {
    const Function *callee = call->decl->function;
    const Summary *summary = callee->summary;
    Node **inputs = NEW_ARRAY(a->c->arena, Node *, INPUT_VALUE(call->count));
    inputs[INPUT_CONTROL] = control;
    for (uint32_t i = 0; i < call->count; i++)
        inputs[INPUT_VALUE(i)] = visit(a, control, call->operands[i]);
    for (uint32_t i = 0; i < call->count; i++)
        if (is_function_pointer(call->operands[i]->type))
            inputs[INPUT_CONTENTS(i)] = contents_of(a, call->operands[i], inputs[INPUT_VALUE(i)]);
    for (Input input = 0; input < INPUT_VALUE(call->count); input++)
        if (summary->needed_by[input])
            require(a, inputs[input], call, summary->needed_by[input]);
    for (uint32_t i = 0; i < call->count; i++) {
        const Expr *pointer = call->operands[i];
        if (!inputs[INPUT_CONTENTS(i)] || !(callee->parameters.items[i]->accessed & ACCESS_WRITE))
            continue;
        Node *output = apply(a, &summary->outputs[i], inputs);
        assign(a, pointer->root->flow,
               pointer->whole ? output : both(a, output, inputs[INPUT_CONTENTS(i)]));
    }
    return apply(a, &summary->result, inputs);
}

static Node *visit_runtime_builtin(Analysis *a, Node *control, const Expr *call) {
    const Builtin *builtin = call->builtin;
    Node *all = control, *last = control;
    for (uint32_t i = 0; i < call->count; i++)
        all = both(a, all, last = visit(a, control, call->operands[i]));
    switch (builtin->op) {
    case OP_BARRIER:
    case OP_UNIFORM_LOAD:
        if (a->scope == SCOPE_WORKGROUP)
            require(a, all, call, call);
        return control;
    case OP_WORKGROUP:
        if (a->scope == SCOPE_WORKGROUP)
            require(a, control, call, call);
        return builtin->detail == SpvGroupOperationReduce ? control : varying(a, &call->at);
    case OP_SUBGROUP:
        if (a->scope == SCOPE_WORKGROUP)
            return varying(a, &call->at);
        if (call->unfiltered)
            require(a, builtin->detail & SUBGROUP_SAME_ARGUMENT ? last : control, call, call);
        return builtin->detail & SUBGROUP_SAME_RESULT ? control : varying(a, &call->at);
    case OP_TEXTURE:
        return builtin->codes[0] == SpvOpImageFetch &&
                       call->operands[0]->type->access == ACCESS_READ_WRITE
                   ? varying(a, &call->at)
                   : all;
    default:
        return builtin->op <= OP_VIEW ? all : varying(a, &call->at);
    }
}

// Of a reference or pointer, the result is for where it points.
static Node *visit(Analysis *a, Node *control, const Expr *expr) {
    if (expr->phase != PHASE_RUNTIME)
        return control;
    switch (expr->kind) {
    case EXPR_NAME:
        return expr->decl->kind == DECL_VAR ? control : both(a, control, expr->decl->flow->value);
    case EXPR_TARGET:
        return a->target;
    case EXPR_LOAD:
        return contents_of(a, expr->operands[0], visit(a, control, expr->operands[0]));
    case EXPR_CALL:
        return visit_call(a, control, expr);
    case EXPR_AND:
    case EXPR_OR: {
        Node *left = decide(a, control, expr->operands[0]);
        Join join = new_join(a);
        arrive(a, &join);
        Node *right = visit(a, left, expr->operands[1]);
        arrive(a, &join);
        leave(a, &join);
        return right;
    }
    default:
        break;
    }
    if ((expr->kind == EXPR_BUILTIN || expr->kind == EXPR_TEXTURE) &&
        expr->builtin->op >= OP_FIRST_RUNTIME)
        return visit_runtime_builtin(a, control, expr);
    Node *all = NULL;
    for (uint32_t i = 0; i < expr->count; i++) {
        Node *operand = visit(a, control, expr->operands[i]);
        all = !all || all == control ? operand : operand == control ? all : both(a, all, operand);
    }
    return all;
}

static void walk_assignment(Analysis *a, Node *control, const Stmt *statement) {
    const Expr *target = statement->target;
    a->target = visit(a, control, target);
    Node *value = both(a, a->target, visit(a, control, statement->value));
    if (target->root->space == SPACE_FUNCTION)
        assign(a, target->root->flow, target->whole ? value : contents_of(a, target, value));
}

static void walk_return(Analysis *a, Node *control, const Expr *value) {
    if (value)
        depend(a, a->result, visit(a, control, value));
    for (uint32_t i = 0; i < a->function->parameters.count; i++) {
        Flow *flow = a->function->parameters.items[i]->flow;
        if (flow->output)
            depend(a, flow->output, flow->contents);
    }
}

// One arm of an `if` or a `switch`; NULL is an empty one.
static Node *walk_arm(Analysis *a, Node *control, const Stmt *arm, Join *join) {
    uint32_t start = a->log.count;
    control = arm ? walk(a, control, arm) : control;
    if (!arm || arm->behavior & ENDS_NEXT)
        arrive(a, join);
    rewind_to(a, join, start);
    return control;
}

static Node *walk_selection(Analysis *a, Node *control, const Stmt *statement) {
    Node *chosen = decide(a, control, statement->value), *end = chosen;
    Join join = new_join(a), *outer = a->exit;
    if (statement->kind == STMT_IF) {
        end = walk_arm(a, chosen, statement->body, &join);
        end = both(a, end, walk_arm(a, chosen, statement->other, &join));
    } else {
        a->exit = &join;
        for (const Stmt *clause = statement->body; clause; clause = clause->next)
            end = both(a, end, walk_arm(a, chosen, clause->body, &join));
        a->exit = outer;
    }
    leave(a, &join);
    return statement->behavior == ENDS_NEXT ? control : end;
}

// Gives each outer variable that the loop writes a node for the start of a round.
static void open_loop(Analysis *a, const Stmt *loop, Join *round) {
    a->stamp++;
    for (uint32_t i = loop->first_write; i < loop->end_write; i++) {
        const Decl *root = a->function->writes.items[i];
        if (!root->flow || !is_first_change(a, round, root->flow))
            continue;
        Node *node = depend(a, new_node(a, (Node){0}), root->flow->contents);
        PUSH(a->c->arena, round->merged, (Change){root->flow, node});
        assign(a, root->flow, node);
    }
}

static Node *walk_loop(Analysis *a, Node *control, const Stmt *loop) {
    Join round = new_join(a), *outer_exit = a->exit, *outer_repeat = a->repeat;
    open_loop(a, loop, &round);
    Join exit = new_join(a), repeat = exit;
    // The continuing block also sees the body's own variables.
    repeat.start = UINT32_MAX;
    a->exit = &exit;
    a->repeat = &repeat;
    Node *start = depend(a, new_node(a, (Node){0}), control), *end = start;
    if (loop->value) {
        end = decide(a, start, loop->value);
        arrive(a, &exit);
    }
    end = walk(a, end, loop->body);
    if (loop->body->behavior & ENDS_NEXT)
        arrive(a, &repeat);
    if (repeat.reached) {
        leave(a, &repeat);
        end = loop->other ? walk(a, end, loop->other) : end;
        if (loop->break_if) {
            end = decide(a, end, loop->break_if);
            arrive(a, &exit);
        }
        depend(a, start, end);
        for (uint32_t i = 0; i < round.merged.count; i++)
            depend(a, round.merged.items[i].contents, round.merged.items[i].variable->contents);
    }
    leave(a, &exit);
    a->exit = outer_exit;
    a->repeat = outer_repeat;
    return loop->behavior & ENDS_RETURN ? end : control;
}

// Returns the control flow after the statement.
static Node *walk(Analysis *a, Node *control, const Stmt *statement) {
    switch (statement->kind) {
    case STMT_BLOCK:
        for (const Stmt *inner = statement->body; inner; inner = inner->next) {
            control = walk(a, control, inner);
            if (!(inner->behavior & ENDS_NEXT))
                break;
        }
        break;
    case STMT_DECLARE: {
        Decl *decl = statement->decl;
        Node *value = decl->initializer ? visit(a, control, decl->initializer) : control;
        declare(a, decl, value, decl->kind == DECL_VAR ? value : NULL);
        break;
    }
    case STMT_ASSIGN:
        walk_assignment(a, control, statement);
        break;
    case STMT_IF:
    case STMT_SWITCH:
        return walk_selection(a, control, statement);
    case STMT_LOOP:
        return walk_loop(a, control, statement);
    case STMT_BREAK:
    case STMT_CONTINUE:
        arrive(a, statement->kind == STMT_BREAK ? a->exit : a->repeat);
        break;
    case STMT_RETURN:
        walk_return(a, control, statement->value);
        break;
    default:
        if (statement->value)
            visit(a, control, statement->value);
    }
    return control;
}

// Follows the edges from `start`, but not to nodes that were seen under the present stamp. Stops
// at the first node that may vary, and returns it.
static Node *search(Analysis *a, Node *start, Dependence *found) {
    a->queue.count = 0;
    if (start->visited != a->stamp) {
        start->visited = a->stamp;
        start->parent = NULL;
        PUSH(a->c->arena, a->queue, start);
    }
    for (uint32_t i = 0; i < a->queue.count; i++) {
        Node *node = a->queue.items[i];
        step(a);
        if ((found->source = node->source))
            return node;
        if (node->input)
            PUSH(a->c->arena, found->inputs, node->input - 1);
        for (const Edge *edge = node->edges; edge; edge = edge->next) {
            if (edge->to->visited == a->stamp)
                continue;
            edge->to->visited = a->stamp;
            edge->to->parent = node;
            PUSH(a->c->arena, a->queue, edge->to);
        }
    }
    return NULL;
}

static void add_note(const Analysis *a, Text *report, const Position *at, const char *note) {
    text_add(report, "\n");
    source_report(report, a->c->source, at->offset, "note", note);
}

_Noreturn static void fail_requirement(Analysis *a, const Requirement *requirement,
                                       const Node *cause) {
    const Position *condition = NULL;
    for (const Node *node = cause->parent; node; node = node->parent)
        condition = node->condition ? node->condition : condition;
    const char *group = a->scope == SCOPE_WORKGROUP ? "workgroup" : "subgroup";
    const char *cure = a->scope == SCOPE_WORKGROUP
                           ? "move it out of the branch, or decide by workgroupUniformLoad"
                           : "if that is meant, write 'diagnostic(off, subgroup_uniformity);'";
    Text report = text_new(a->c->arena);
    source_report(&report, a->c->source, requirement->collective->at.offset, "error",
                  arena_format(a->c->arena,
                               "every thread of a %s must reach '%s' together, and alike, but here "
                               "they may not; %s",
                               group, requirement->collective->builtin->name, cure));
    if (requirement->call != requirement->collective)
        add_note(a, &report, &requirement->call->at, "it is reached through this call");
    if (condition)
        add_note(a, &report, condition, "it depends on this condition");
    add_note(a, &report, cause->source, "this value may differ between threads");
    arena_fail(a->c->arena, SHOAL_ERROR_COMPILE, "%s", report.data);
}

static bool is_uniform_input(const Analysis *a, const Decl *parameter) {
    const Type *type = parameter->type;
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++)
        if (!wgsl_builtin_value(type->members[i].attributes)->uniform[a->scope])
            return false;
    return type->kind == TYPE_STRUCT ||
           wgsl_builtin_value(parameter->attributes)->uniform[a->scope];
}

static void declare_parameter(Analysis *a, Decl *parameter, uint32_t index) {
    bool varies = a->function->is_compute && !is_uniform_input(a, parameter);
    Node *value =
        varies ? varying(a, &parameter->at) : new_node(a, (Node){.input = 1 + INPUT_VALUE(index)});
    bool pointer = is_function_pointer(parameter->type);
    declare(a, parameter, value,
            pointer ? new_node(a, (Node){.input = 1 + INPUT_CONTENTS(index)}) : NULL);
    if (pointer && parameter->accessed & ACCESS_WRITE)
        parameter->flow->output = new_node(a, (Node){0});
}

static void summarize(Analysis *a, Summary *summary) {
    DeclList parameters = a->function->parameters;
    summary->needed_by = NEW_ARRAY(a->c->arena, const Expr *, INPUT_VALUE(parameters.count));
    summary->outputs = NEW_ARRAY(a->c->arena, Dependence, parameters.count);
    a->stamp++;
    for (uint32_t i = 0; i < a->requirements.count; i++) {
        const Requirement *requirement = &a->requirements.items[i];
        Dependence found = {0};
        const Node *cause = search(a, requirement->node, &found);
        if (cause)
            fail_requirement(a, requirement, cause);
        for (uint32_t j = 0; j < found.inputs.count; j++)
            summary->needed_by[found.inputs.items[j]] = requirement->collective;
    }
    a->stamp++;
    search(a, a->result, &summary->result);
    for (uint32_t i = 0; i < parameters.count; i++) {
        a->stamp++;
        if (parameters.items[i]->flow->output)
            search(a, parameters.items[i]->flow->output, &summary->outputs[i]);
    }
}

static void analyze(Analysis *a, Function *function) {
    a->function = function;
    a->log.count = a->requirements.count = 0;
    a->result = new_node(a, (Node){0});
    for (uint32_t i = 0; i < function->writes.count; i++)
        function->writes.items[i]->flow = NULL;
    for (uint32_t i = 0; i < function->parameters.count; i++)
        declare_parameter(a, function->parameters.items[i], i);
    Node *end = walk(a, new_node(a, (Node){.input = 1 + INPUT_CONTROL}), function->body);
    if (function->body->behavior & ENDS_NEXT)
        walk_return(a, end, NULL);
    function->summary = NEW(a->c->arena, Summary);
    summarize(a, function->summary);
}

void wgsl_check_uniformity(Compiler *c) {
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++) {
        Join nowhere = {0};
        Analysis analysis = {c, scope, .exit = &nowhere, .repeat = &nowhere};
        for (uint32_t i = 0; c->has_collective[scope] && i < c->ordered.count; i++) {
            const Decl *decl = c->ordered.items[i];
            if (decl->kind == DECL_FUNCTION &&
                decl->function->is_entry == decl->function->is_compute)
                analyze(&analysis, decl->function);
        }
    }
}
