// All that the command line says about one parameter, and the data that it stands for.
#pragma once

#include "files.h"
#include "layout.h"
#include "options.h"

typedef struct Binding {
    const char *name;
    const shoal_param *param;
    const shoal_layout *layout;          // the parameter's, or that of the member named
    const Assignment *given[ROLE_COUNT]; // NULL for an option that does not name it
    Output *output;
    KernelData data;
    shoal_texture *texture;
    Array texels; // the texture's dtype and shape
} Binding;

// Refuses options that do not suit the parameter or each other.
void binding_check(const Binding *binding);
// Reads the input, or makes zeros. `threads` is the shape of the launch, with x last.
shoal_arg binding_load(Binding *binding, const Options *options, Shape threads);
// Writes or prints the result.
void binding_store(Binding *binding);
