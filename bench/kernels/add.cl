kernel void add(global const float *a, global const float *b, global float *c, uint count) {
    size_t i = get_global_id(0);
    if (i < count)
        c[i] = a[i] + b[i];
}
