// The syntax tree. The parser builds it, and each later stage fills in its own fields.
#pragma once

#include "lang/wgsl/token.h"

typedef struct Decl Decl;
typedef struct Stmt Stmt;
typedef LIST(Decl *) DeclList;
typedef LIST(Expr *) ExprList;

// When an expression's value becomes known.
typedef enum Phase { PHASE_CONSTANT, PHASE_OVERRIDE, PHASE_RUNTIME } Phase;

// The threads that take part in a collective operation.
typedef enum Scope { SCOPE_WORKGROUP, SCOPE_SUBGROUP, SCOPE_COUNT } Scope;

typedef enum ExprKind {
    EXPR_LITERAL,
    EXPR_NAME, // its operands are its template arguments
    EXPR_CALL, // once checked, only of a user's function
    EXPR_OPERATOR,
    EXPR_AND,
    EXPR_OR,
    EXPR_ADDRESS,
    EXPR_DEREFERENCE,
    EXPR_INDEX,
    EXPR_MEMBER, // or one component of a vector
    EXPR_TARGET, // the left side of the compound assignment that it is in
    // Made by checking.
    EXPR_SWIZZLE,
    EXPR_LOAD,
    EXPR_CONSTRUCT,
    EXPR_CONVERT,
    EXPR_BITCAST,
    EXPR_BUILTIN, // a built-in function or an operator
    EXPR_TEXTURE,
} ExprKind;

struct Expr {
    Position at;
    uint32_t count;
    ExprKind kind : 8;
    unsigned depth : 16;
    bool unfiltered : 1; // no diagnostic filter covers this call's subgroup uniformity

    // From here on, but for names and literals, the checker fills it in.
    bool reference : 1;
    bool whole : 1;   // a reference or pointer to all of its root
    bool effects : 1; // evaluating it needlessly could be seen, or be slow
    Phase phase;
    union {
        Name *name;      // also of a member
        Expr *callee;    // a name
        TokenKind token; // of an operator
        Expr *target;
    };
    Type *type; // of a reference, what it refers to; NULL for a call with no result
    Constant *value;
    union {
        Decl *root;        // the variable or parameter that a reference or pointer derives from
        const char *roles; // a TextureRole for each operand of a texture function
    };
    union {
        Decl *decl; // of a name, or a call
        const struct Builtin *builtin;
        uint32_t member;
        uint8_t swizzle[4];
    };
    Expr *operands[];
};

Expr *wgsl_new_expr(Compiler *c, ExprKind kind, Position at, Expr *const *operands, uint32_t count);

// Whether it is known only at the launch, and still has no concrete type.
static inline bool is_adaptive(const Expr *expr) {
    return expr->phase == PHASE_RUNTIME && is_abstract(expr->type->scalar);
}

static inline bool short_circuits(const Expr *expr, const Constant *left) {
    return (expr->kind == EXPR_AND || expr->kind == EXPR_OR) && left &&
           left->lanes[0].u == (expr->kind == EXPR_OR);
}

typedef enum AttributeKind {
    ATTRIBUTE_ALIGN,
    ATTRIBUTE_BINDING,
    ATTRIBUTE_BLEND_SRC,
    ATTRIBUTE_BUILTIN,
    ATTRIBUTE_COMPUTE,
    ATTRIBUTE_DIAGNOSTIC,
    ATTRIBUTE_EARLY_DEPTH_TEST,
    ATTRIBUTE_FRAGMENT,
    ATTRIBUTE_GROUP,
    ATTRIBUTE_ID,
    ATTRIBUTE_INTERPOLATE,
    ATTRIBUTE_INVARIANT,
    ATTRIBUTE_LOCATION,
    ATTRIBUTE_MUST_USE,
    ATTRIBUTE_SIZE,
    ATTRIBUTE_SUBGROUP_SIZE,
    ATTRIBUTE_VERTEX,
    ATTRIBUTE_WORKGROUP_SIZE,
} AttributeKind;

typedef struct Attribute {
    struct Attribute *next;
    AttributeKind kind;
    Position at;
    Expr **arguments;
    uint32_t count;
    const char *word; // the first argument, where that is no expression
} Attribute;

static inline const Attribute *find_attribute(const Attribute *list, AttributeKind kind) {
    while (list && list->kind != kind)
        list = list->next;
    return list;
}

// The ways in which a statement can end.
enum { ENDS_NEXT = 1, ENDS_RETURN = 2, ENDS_BREAK = 4, ENDS_CONTINUE = 8 };

typedef enum StmtKind {
    STMT_BLOCK,
    STMT_DECLARE,
    STMT_ASSIGN,
    STMT_INCREMENT, // or decrement; an assignment once checked
    STMT_CALL,
    STMT_EVALUATE, // _ = value
    STMT_IF,
    STMT_SWITCH,
    STMT_CASE,
    STMT_LOOP, // also `while`, and `for` less its initializer
    STMT_BREAK,
    STMT_CONTINUE,
    STMT_RETURN,
    STMT_DISCARD,
} StmtKind;

struct Stmt {
    StmtKind kind;
    Position at;
    Stmt *next;
    Stmt *body;  // the first statement of a block, the first case of a switch, else a block
    Stmt *other; // what follows `else` or `continuing`
    Expr *value; // or the condition
    union {
        Decl *decl;
        Expr *target;
        Expr *break_if;
        ExprList *selectors; // NULL in it stands for `default`
    };
    uint8_t components[4], component_count; // that are assigned, where not all of `target` is
    uint32_t behavior;
    uint32_t first_write, end_write; // a loop's range of Function.writes
};

// How a function uses a module-scope variable.
typedef struct Use {
    Decl *variable;
    Access access;
} Use;

typedef struct Function {
    DeclList parameters;
    const Attribute *result_attributes;
    Stmt *body;
    bool is_entry, is_compute;
    Expr *workgroup_size[3], *subgroup_size;
    ExprList calls;
    LIST(Use) uses;
    DeclList writes; // the root of each write to function memory, in order
    // Why a compute shader cannot run it or one of its callees, or NULL.
    const char *problem;
    Position problem_at;
    uint64_t reads, modifies; // for alias analysis: sets of variables
    struct Summary *summary;  // for uniformity analysis
    Decl *decl;
} Function;

typedef enum DeclKind {
    DECL_VAR,
    DECL_LET,
    DECL_CONST,
    DECL_OVERRIDE,
    DECL_PARAMETER,
    DECL_MEMBER,
    DECL_STRUCT,
    DECL_ALIAS,
    DECL_FUNCTION,
    DECL_ASSERT,
} DeclKind;

struct Decl {
    DeclKind kind;
    Position at;
    Name *name;
    const Attribute *attributes;
    Expr *specifier; // its type as written; of a function, the result's
    Expr *initializer;
    union {
        ExprList qualifiers; // a variable's address space and access mode
        DeclList members;
        Function *function;
    };
    ExprList mentions; // of a module-scope declaration: the names in it that are not local
    Decl *shadowed;
    uint32_t scope; // how deep its block is; 0 at module scope
    uint32_t stamp;

    Type *type;
    Constant *value; // of a constant or an override
    Space space;     // with `access`, of a variable, or of what a parameter points to
    Access access;
    Access accessed; // what its function does through a pointer parameter
    uint32_t group, binding, id;
    bool indexed;  // a value that is indexed at run time, and so is kept in memory
    bool bypassed; // a `continue` can skip it
    bool adaptive; // see check_adaptive.c
    uint32_t uses; // of an adaptive number: a bit for each ScalarKind that it is used as

    uint32_t alias_number; // from 1, for a module-scope variable that is passed by pointer
    struct Flow *flow;     // for uniformity analysis
    Inst *emitted;
    const struct WgslPlace *place;
};

// Of a variable: it has a group and a binding.
static inline bool is_resource(const Decl *decl) {
    return decl->space >= SPACE_UNIFORM && decl->space != SPACE_IMMEDIATE;
}

// A built-in input of a compute shader.
typedef struct BuiltinValue {
    const char *name;
    SpvBuiltIn builtin;
    uint32_t rows;
    bool linear; // the index that corresponds to the id `builtin`
    bool uniform[SCOPE_COUNT];
} BuiltinValue;

// The one that a @builtin among the attributes names, or NULL.
const BuiltinValue *wgsl_builtin_value(const Attribute *attributes);
