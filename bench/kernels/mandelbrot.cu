struct View {
    float left, top, spacing;
    unsigned side;
};

__global__ void mandelbrot(unsigned *rounds, View view) {
    unsigned column = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= view.side || row >= view.side)
        return;
    float cx = view.left + column * view.spacing, cy = view.top + row * view.spacing;
    float x = 0, y = 0;
    unsigned n = 0;
    for (; n < 256 && x * x + y * y <= 4; n++) {
        float real = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = real;
    }
    rounds[row * view.side + column] = n;
}
