// From a lowered module to GLSL.
#pragma once

#include "backend/backend.h"
#include "spirv/capabilities.h"

// Names that a shader has for the back end to find.
#define LAUNCH_BLOCK_NAME "shoal_launch"
#define KERNEL_NAME "shoal_kernel"
#define SLOT_NAME "shoal_slot_%u"
#define CAPTURE_NAME "shoal_capture_%u"

// What every context with transform feedback allows.
enum { MAX_SEPARATE_CAPTURES = 4, MAX_INTERLEAVED_WORDS = 64 };

typedef struct Dialect {
    uint32_t version; // as after #version
    bool embedded;    // OpenGL ES
    bool compute, mesa;
    uint32_t texture_width; // without compute: of the textures that hold buffers; a power of two
} Dialect;

// Whether it has the qualifier `precise`, and with it fma.
static inline bool has_precise(const Dialect *dialect) {
    return dialect->version >= (dialect->embedded ? 320 : 400);
}

// A slot that a vertex shader writes. Each vertex fills words of its own, which are captured.
typedef struct Output {
    uint32_t slot;
    uint32_t words;        // of a vertex
    uint32_t thread_size;  // bytes of a thread; 0 for the fault slot
    uint32_t element_size; // the unit of its shift
    uint32_t shift;        // as in Placement
} Output;

// What a vertex leaves in the fault slot. Without the sum of its outputs, the compiler would drop
// the loops that make them from this pass, and with those the sign that they are cut short.
typedef struct VertexFault {
    FaultRecord record;
    uint32_t sum;
} VertexFault;

// One program, which captures some of the outputs.
typedef struct CapturePass {
    uint32_t first_output, output_count;
    uint32_t varying_count;
    uint32_t pieces; // an output too wide for one vertex takes this many, each running the kernel
} CapturePass;

// How to run the shaders. A compute shader is one pass with no outputs.
typedef struct Plan {
    uint8_t slots[MAX_SLOTS]; // SlotKind
    uint32_t slot_count, block_size;
    uint32_t log_is_image;                 // as in Program
    uint32_t local_size, base_group, span; // of x, as in Lowered
    uint32_t fault_tag;                    // likewise
    uint32_t threads_per_vertex;           // so that a vertex has whole words of each output
    uint32_t thread_ids;                   // a bit for each built-in that the kernel reads
    uint32_t output_count, pass_count;
    Output outputs[MAX_SLOTS];
    CapturePass passes[MAX_SLOTS];
} Plan;

// Fills `plan`, and gives each pass's shader in turn, with a NUL between one and the next. Without
// `keep_names` none of the user's names remain, so none can clash with a driver's own.
Bytes opengl_write_shaders(Arena *arena, const Dialect *dialect, const Program *program,
                           bool keep_names, Plan *plan);

InstList opengl_variables(Module *module);

extern const char opengl_precise_packing[];
void opengl_repair(Module *module);
// For compute shaders on other drivers than Mesa.
void opengl_repair_indices(Module *module);
// For Mesa. `aliased` is as in Variant.
void opengl_repair_order(Module *module, bool aliased);

// Makes the module a vertex shader with no inputs or outputs, and fills in the plan's passes.
void opengl_make_vertex_shader(const Dialect *dialect, const Program *program, Plan *plan);
// `kernel` is the GLSL of that module, with its main renamed KERNEL_NAME.
Bytes opengl_write_passes(Arena *arena, const Plan *plan, const char *kernel);

// hide_floats.c
void opengl_hide_floats(Module *module, const Dialect *dialect, bool fast);
