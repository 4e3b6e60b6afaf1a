// C4GPU's way: vertex shaders as maps over arrays, in a chain of passes, with the output of one
// piped to the next on the device.
#include "example.h"

#include <math.h>

enum { COUNT = 1000 };

int main(void) {
    static float points[COUNT][3], masses[COUNT], moved[COUNT][3], energies[COUNT];
    for (int i = 0; i < COUNT; i++) {
        points[i][1] = (float)i;
        masses[i] = 2;
    }
    float offset[3] = {1, 5, -1};

    shoal_kernel *move, *energy;
    check(shoal_kernel_from_file(KERNELS "move.vert", NULL, &move));
    check(shoal_kernel_from_file(KERNELS "energy.vert", NULL, &energy));

    shoal_sequence *chain;
    check(shoal_sequence_create(NULL, &chain));
    check(shoal_sequence_add(chain, "move", move, SHOAL_THREADS(COUNT),
                             SHOAL_ARGS(SHOAL_NAMED("point", SHOAL_IN(points, COUNT)),
                                        SHOAL_NAMED("offset", SHOAL_VALUES(offset, 3)),
                                        SHOAL_NAMED("moved", SHOAL_PIPE("moved")))));
    check(shoal_sequence_add(chain, "energy", energy, SHOAL_THREADS(COUNT),
                             SHOAL_ARGS(SHOAL_NAMED("point", SHOAL_PIPE("moved")),
                                        SHOAL_NAMED("mass", SHOAL_IN(masses, COUNT)),
                                        SHOAL_NAMED("energy", SHOAL_PIPE("energy")))));
    // The pipe between the passes can be read as well as the last one.
    check(shoal_sequence_run(chain, NULL,
                             SHOAL_ARGS(SHOAL_NAMED("moved", SHOAL_OUT(moved, COUNT)),
                                        SHOAL_NAMED("energy", SHOAL_OUT(energies, COUNT)))));
    shoal_sequence_destroy(chain);
    shoal_kernel_destroy(move);
    shoal_kernel_destroy(energy);

    bool right = true;
    for (int i = 0; i < COUNT; i++)
        right &= moved[i][2] == -1 && fabs(energies[i] - 2 * 9.81 * (i + 5)) < 0.01;
    return verdict(right, "each point has moved, and has the energy of its new height");
}
