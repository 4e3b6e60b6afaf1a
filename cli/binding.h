// All that the command line says about one parameter, and the data that it stands for.
#pragma once

#include "data.h"
#include "files.h"
#include "image.h"
#include "options.h"

typedef struct Binding {
    const char *name;
    const shoal_kernel *kernel;
    const shoal_param *param;
    const shoal_layout *layout;          // the parameter's, or that of the member named
    const Assignment *given[ROLE_COUNT]; // NULL for an option that does not name it
    Output *output;
    // The array, or the texels, as they will be saved. Until they are, `result` may have no data.
    Array result;
    Bytes bytes;    // in the kernel's layout, where the launch does not work on `result` itself
    Array unpacked; // `result`, in the shape that the library is given for it
    Shape elements; // of an input array, the axes that count the kernel's elements
    shoal_texture *texture;
    const Picture *picture; // its input, if that is a picture
    PictureStyle style;     // of its output, if that is one
} Binding;

// Refuses options that do not suit the parameter or each other.
void binding_check(const Binding *binding);
// Reads the input, or makes zeros. `threads` is the shape of the launch, with x last.
shoal_arg binding_load(Binding *binding, const Options *options, Shape threads);
// Once all are loaded, decides how each PNG file is written, and refuses to lose what one holds.
void bindings_plan_pictures(Binding *bindings, size_t count);
// Writes or prints the result.
void binding_store(Binding *binding);
