// What the parts of match_array share.
#pragma once

#include "core/kernel/layout_shape.h"
#include "core/kernel/match_array.h"
#include "core/kernel/plan_packing.h"

// The parameter's name, and those of the members that lead to what is being matched.
typedef struct MemberPath {
    const struct MemberPath *parent;
    const char *name;
} MemberPath;

typedef struct Matcher {
    Arena *arena;
    const ArrayTarget *target;
    const uint8_t *data;
    Planner planner;
    uint64_t size;      // on the device
    uint8_t *converted; // those bytes, where numbers are being converted
    ArrayMatch result;
} Matcher;

// An array's axes, parted into those that count the elements and those of one element.
typedef struct Elements {
    ArrayView outer, inner;
    Reading reading;
} Elements;

// ---- match_shape.c: what an array's type and shape mean ----

// As "bodies.position".
const char *path_text(const Matcher *matcher, const MemberPath *path);
_Noreturn void fail_shape(const Matcher *matcher, const MemberPath *path,
                          const shoal_layout *layout, ArrayView view, const char *cure);
// Whether only sizes can be compared, since the view is raw bytes or the layout is opaque.
bool is_raw(const shoal_layout *layout, ArrayView view);
bool types_agree(const shoal_layout *layout, ArrayView view);
void check_type(const Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                ArrayView view);
// The records, or else the numbers, that fill a layout which has no runtime array.
uint64_t count_items(const shoal_layout *layout, ArrayView view);
// Whether a view that has more numbers than the layout has scalars is the layout with its padding.
bool is_stored_form(const shoal_layout *layout, ArrayView view);
// How all of a view fills a layout that has no runtime array.
Reading read_block(const Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                   ArrayView view);
// False if the view does not hold whole elements of the array.
bool split_elements(const Matcher *matcher, const MemberPath *path, const shoal_layout *array,
                    ArrayView view, Elements *elements);

// ---- match_block.c: plans that fill each kind of layout ----

// The field of a record for a struct's member.
ArrayView find_field(const Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                     uint64_t member, ArrayView record);
// Adds the runs that fill a layout of a fixed size from all of a view.
void match_element(Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                   ArrayView view, uint64_t device);
// Fills a block, or a member of one. Each array in it gets a segment, however long it is.
void match_block(Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                 ArrayView view, uint64_t device);
void match_fixed_array(Matcher *matcher, const MemberPath *path, const shoal_layout *array,
                       ArrayView view);
// Fills a struct that ends in a runtime array, and has scalars of one type, from a list of numbers.
void match_open_struct(Matcher *matcher, const MemberPath *path, ArrayView view);

// ---- match_value.c: numbers that become the kernel's types ----

bool needs_conversion(const Matcher *matcher, ArrayView view);
// The parameter's bytes, in the arena.
HostArray convert_array(Matcher *matcher, const MemberPath *path, ArrayView view);
// The bytes of a layout, from numbers alone.
HostArray convert_numbers(const Matcher *matcher, const MemberPath *path,
                          const shoal_layout *layout, ArrayView view);
