// Tests of what the OpenGL back end does to kernels. Each opens its own context.
#pragma once

void blocks_of_any_layout(void **state);
void casts_between_widths(void **state);
void one_buffer_as_input_and_output(void **state);
void loads_stay_ahead_of_barriers(void **state);
void attributes_of_any_shape(void **state);
void textures_and_uniform_blocks(void **state);
void long_loops_never_pass_as_done(void **state);
