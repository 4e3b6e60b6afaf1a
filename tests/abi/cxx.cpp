// The header, and its macros, from C++17.
#include <shoal.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <vector>

static const char *const source = R"(
    @group(0) @binding(0) var<storage> a: array<vec3f>;
    @group(0) @binding(1) var<storage, read_write> b: array<i32>;
    @group(0) @binding(2) var<uniform> scale: f32;
    @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {
        b[id.x] = i32(a[id.x].z * scale);
    })";

static_assert(shoal_detail::type_of<const unsigned char &>() == SHOAL_TYPE_U8);
static_assert(shoal_detail::type_of<long long>() == SHOAL_TYPE_I64);
static_assert(shoal_detail::type_of<double (&)[4]>() == SHOAL_TYPE_F64);

int main() {
    const float a[2][3] = {{0, 0, 2}, {0, 0, -4}};
    std::vector<int> b(2);
    std::array<float, 2> wrong{};
    int evaluations = 0;
    auto scale = [&] { return ++evaluations, 2.5f; };
    bool ran = !shoal_run(source, b.size(),
                          SHOAL_ARGS(SHOAL_NAMED("scale", SHOAL_VALUE(scale())), SHOAL_IN(a, 2),
                                     SHOAL_OUT(b.data(), b.size())));
    if (ran && b == std::vector{5, -10} && evaluations == 1 &&
        shoal_run(source, 2,
                  SHOAL_ARGS(SHOAL_IN(a, 2), SHOAL_OUT(wrong.data(), 2), SHOAL_VALUE(1))) ==
            SHOAL_ERROR_ARGUMENT &&
        std::strstr(shoal_error(), "i32"))
        return 0;
    std::fprintf(stderr, "b is %d %d; %s\n", b[0], b[1], shoal_error());
    return 1;
}
