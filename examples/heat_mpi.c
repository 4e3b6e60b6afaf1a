// Heat flow over MPI ranks: mpirun -n 4 heat_mpi. Each rank steps a strip of the plate, and trades
// its outer rows with its neighbours. Shoal gives each rank on a node the next GPU.
#include "example.h"

#include <mpi.h>
#include <string.h>

enum { WIDTH = 256, HEIGHT = 192, STEPS = 20, ROW_BYTES = WIDTH * sizeof(float) };

static int rank, ranks;

// Sends one row of the strip to the rank `direction` away, and takes another from the other side.
static void shift_row(shoal_buffer *strip, unsigned sent, unsigned received, int direction) {
    float row[WIDTH];
    check(shoal_buffer_read(strip, sent * ROW_BYTES, row, ROW_BYTES, NULL));
    MPI_Sendrecv_replace(row, WIDTH, MPI_FLOAT, (rank + ranks + direction) % ranks, 0,
                         (rank + ranks - direction) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check(shoal_buffer_write(strip, received * ROW_BYTES, row, ROW_BYTES, NULL));
}

// Steps `rows` rows in place. With a halo, a neighbour's row lies above them and below.
static void flow(shoal_kernel *kernel, float *cells, unsigned rows, unsigned halo) {
    unsigned size[] = {WIDTH, rows + 2 * halo};
    shoal_buffer *strips[2];
    for (int i = 0; i < 2; i++)
        check(shoal_buffer_create(NULL, size[1] * ROW_BYTES, NULL, &strips[i]));
    check(shoal_buffer_write(strips[0], halo * ROW_BYTES, cells, rows * ROW_BYTES, NULL));

    for (int step = 0; step < STEPS; step++) {
        shoal_buffer *now = strips[step % 2], *next = strips[1 - step % 2];
        if (halo) {
            shift_row(now, 1, rows + 1, -1);
            shift_row(now, rows, 0, 1);
        }
        check(shoal_launch_with(
            kernel, SHOAL_THREADS(size[0], size[1]),
            SHOAL_ARGS(SHOAL_BUFFER(now), SHOAL_BUFFER(next), SHOAL_VALUES(size, 2))));
    }
    check(shoal_buffer_read(strips[STEPS % 2], halo * ROW_BYTES, cells, rows * ROW_BYTES, NULL));
    shoal_buffer_destroy(strips[0]);
    shoal_buffer_destroy(strips[1]);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (HEIGHT % ranks) {
        fprintf(stderr, "the number of ranks must divide %d\n", HEIGHT);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    static float shared[HEIGHT][WIDTH], alone[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            shared[y][x] = (float)((x / 20 + y / 28) % 3);
    memcpy(alone, shared, sizeof alone);

    shoal_kernel *kernel;
    check(shoal_kernel_from_file(KERNELS "heat.wgsl", NULL, &kernel));
    int rows = HEIGHT / ranks;
    flow(kernel, shared[rank * rows], rows, 1);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_FLOAT, shared, rows * WIDTH, MPI_FLOAT, MPI_COMM_WORLD);

    int status = EXIT_SUCCESS;
    if (rank == 0) {
        flow(kernel, alone[0], HEIGHT, 0);
        bool equal = shared[0][19] > 0;
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                equal &= shared[y][x] == alone[y][x];
        status = verdict(equal, "the strips equal the whole plate on one device");
    }
    shoal_kernel_destroy(kernel);
    MPI_Finalize();
    return status;
}
