// Subgroup operations inside branches, which some driver gets wrong unless Shoal works round it.
#include "miscompiles/expect.h"
#include "spirv/programs.h"

enum { THREADS = 100 };

typedef struct Member {
    uint32_t value, takes_part, first;
    uint32_t sum, least, most, signed_least, signed_most, all, any, parity;
} Member;

static void check_member(const Member *members, const Member *member) {
    Member wanted = {member->value,
                     true,
                     member->first,
                     .least = UINT32_MAX,
                     .signed_least = INT32_MAX,
                     .signed_most = INT32_MIN,
                     .all = UINT32_MAX};
    for (const Member *other = members; other < members + THREADS; other++) {
        if (!other->takes_part || other->first != member->first)
            continue;
        wanted.sum += other->value;
        wanted.least = MIN(wanted.least, other->value);
        wanted.most = MAX(wanted.most, other->value);
        wanted.signed_least = MIN((int32_t)wanted.signed_least, (int32_t)other->value);
        wanted.signed_most = MAX((int32_t)wanted.signed_most, (int32_t)other->value);
        wanted.all &= other->value;
        wanted.any |= other->value;
        wanted.parity ^= other->value;
    }
    assert_memory_equal(member, &wanted, sizeof wanted);
}

// Threads that give the same `first` are in one subgroup.
TEST(any_of_a_subgroups_threads_may_take_part_in_a_reduction) {
    if (!test_device_has(SHOAL_FEATURE_SUBGROUPS))
        skip();
    shoal_kernel *kernel = kernel_of(
        "enable subgroups; diagnostic(off, subgroup_uniformity);\n"
        "struct Member { value: u32, takes_part: u32, first: u32, results: array<u32, 8> }\n" DATA(
            "array<Member>")
            MAIN("100") "{\n"
                        "  let x = data[i].value;\n"
                        "  if data[i].takes_part != 0 {\n"
                        "    data[i].first = subgroupBroadcastFirst(i);\n"
                        "    data[i].results = array(subgroupAdd(x), subgroupMin(x), "
                        "subgroupMax(x),\n"
                        "        u32(subgroupMin(i32(x))), u32(subgroupMax(vec2i(0, i32(x))).y),\n"
                        "        subgroupAnd(x), subgroupOr(x), subgroupXor(x)); } }");
    uint64_t seed = 1;
    for (uint32_t one_in = 1; one_in <= 20; one_in++) {
        Member members[THREADS] = {0};
        for (Member *each = members; each < members + THREADS; each++)
            *each = (Member){random_below(&seed, UINT32_MAX), !random_below(&seed, one_in)};
        assert_ok(
            shoal_launch(kernel, THREADS, SHOAL_ARGS(SHOAL_INOUT_BYTES(members, sizeof members))));
        for (const Member *each = members; each < members + THREADS; each++)
            if (each->takes_part)
                check_member(members, each);
    }
}

// NVIDIA's Vulkan left out the sum in a longer kernel of this shape. The copy keeps many conditions
// alive across it.
TEST(a_sum_is_made_in_a_branch_that_every_thread_takes) {
    if (!test_device_has(SHOAL_FEATURE_SUBGROUPS))
        skip();
    shoal_kernel *kernel = kernel_of(
        "enable subgroups; diagnostic(off, subgroup_uniformity);\n"
        "@group(0) @binding(0) var<storage> given: vec2u;\n"
        "@group(0) @binding(1) var<storage, read_write> own: array<array<mat4x3f, 2>>;\n"
        "@group(0) @binding(2) var<storage, read_write> sum: atomic<u32>;\n" MAIN(
            "100") "{\n"
                   "  let kept = own[i];\n"
                   "  if given.x + given.y != 1 {\n"
                   "    let all = subgroupAdd(i); if subgroupElect() { atomicAdd(&sum, all); }\n"
                   "  } else if i % 2 == 1 { own[i] = kept; }\n"
                   "  own[i] = array(own[i][1], own[i][0]); }");
    uint32_t given[] = {2, 4}, own[THREADS * 32] = {0}, sum = 0;
    assert_ok(shoal_launch(kernel, THREADS,
                           SHOAL_ARGS(SHOAL_VALUES(given, 2), SHOAL_INOUT_BYTES(own, sizeof own),
                                      SHOAL_INOUT(&sum, 1))));
    assert_int_equal(sum, THREADS * (THREADS - 1) / 2);
}

DEVICE_SUITE(CASE(any_of_a_subgroups_threads_may_take_part_in_a_reduction),
             CASE(a_sum_is_made_in_a_branch_that_every_thread_takes))
