// Runs product.comp on Vulkan alone, as the peer of Shoal's run of it.
//
//     matrices-vulkan PRODUCT.spv N A B C SECONDS
//
// A, B and C are files of raw numbers. It prints the seconds of one launch.
#include <vulkan/vulkan.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LAUNCHES = 20, TILE = 128 };

#define CHECK(call) require((call) >= VK_SUCCESS, #call)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandPool command_pool;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static size_t read_file(const char *path, void *data, size_t most) {
    FILE *file = fopen(path, "rb");
    require(file != NULL, path);
    size_t size = fread(data, 1, most, file);
    fclose(file);
    return size;
}

static void open_device(void) {
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstance instance;
    CHECK(vkCreateInstance(
        &(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application}, NULL,
        &instance));
    VkPhysicalDevice all[16];
    uint32_t count = 16;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, all));
    for (uint32_t i = 0; i < count && !physical; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(all[i], &properties);
        physical = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? NULL : all[i];
    }
    require(physical != NULL, "find a GPU");

    // Older headers lack the extension, whose features are laid out as NVIDIA's were.
    const char *extension = "VK_KHR_cooperative_matrix";
    VkPhysicalDeviceCooperativeMatrixFeaturesNV matrices = {1000506000, NULL, VK_TRUE};
    VkPhysicalDeviceVulkan12Features features = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                                 &matrices, .shaderFloat16 = VK_TRUE,
                                                 .vulkanMemoryModel = VK_TRUE};
    VkDeviceQueueCreateInfo queues = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                      .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO),   &features,
                               .queueCreateInfoCount = 1,  .pQueueCreateInfos = &queues,
                               .enabledExtensionCount = 1, .ppEnabledExtensionNames = &extension};
    CHECK(vkCreateDevice(physical, &info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    CHECK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)},
                              NULL, &command_pool));
}

// It is in the host's memory if `mapped` is given.
static VkBuffer new_buffer(VkDeviceSize size, void **mapped) {
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = size,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    CHECK(vkCreateBuffer(device, &info, NULL, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
    uint32_t wanted =
        mapped ? VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT
               : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    VkMemoryAllocateInfo request = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size};
    while (!(needs.memoryTypeBits >> request.memoryTypeIndex & 1) ||
           wanted & ~kinds.memoryTypes[request.memoryTypeIndex].propertyFlags)
        require(++request.memoryTypeIndex < kinds.memoryTypeCount, "find memory");
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &request, NULL, &memory));
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    if (mapped)
        CHECK(vkMapMemory(device, memory, 0, size, 0, mapped));
    return buffer;
}

static VkCommandBuffer begin(void) {
    VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
                                        .commandPool = command_pool, .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    CHECK(vkBeginCommandBuffer(commands,
                               &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    return commands;
}

static void add_barrier(VkCommandBuffer commands) {
    VkMemoryBarrier barrier = {TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
}

static void run(VkCommandBuffer commands) {
    VkSubmitInfo info = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
}

static void copy(VkBuffer from, VkBuffer to, VkDeviceSize size) {
    VkCommandBuffer commands = begin();
    vkCmdCopyBuffer(commands, from, to, 1, &(VkBufferCopy){.size = size});
    add_barrier(commands);
    CHECK(vkEndCommandBuffer(commands));
    run(commands);
}

static VkDescriptorSet bind_buffers(const VkBuffer buffers[3], VkDescriptorSetLayout *layout) {
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutBinding bindings[3];
    VkDescriptorBufferInfo ranges[3];
    for (uint32_t i = 0; i < 3; i++) {
        bindings[i] = (VkDescriptorSetLayoutBinding){i, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
        ranges[i] = (VkDescriptorBufferInfo){buffers[i], 0, VK_WHOLE_SIZE};
    }
    VkDescriptorSetLayoutCreateInfo layout_info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                                   .bindingCount = 3, .pBindings = bindings};
    CHECK(vkCreateDescriptorSetLayout(device, &layout_info, NULL, layout));
    VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){type, 3}};
    VkDescriptorSetAllocateInfo request = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO),
                                           .descriptorSetCount = 1, .pSetLayouts = layout};
    CHECK(vkCreateDescriptorPool(device, &pool, NULL, &request.descriptorPool));
    VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), .descriptorCount = 3,
                                  .descriptorType = type, .pBufferInfo = ranges};
    CHECK(vkAllocateDescriptorSets(device, &request, &write.dstSet));
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    return write.dstSet;
}

static VkCommandBuffer record_launches(const char *path, const VkBuffer buffers[3], uint32_t n) {
    static uint32_t code[1 << 16];
    VkDescriptorSetLayout set_layout;
    VkDescriptorSet set = bind_buffers(buffers, &set_layout);
    VkPipelineLayoutCreateInfo layout = {
        TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof n}};
    VkShaderModuleCreateInfo shader = {TYPE(SHADER_MODULE_CREATE_INFO), .pCode = code,
                                       .codeSize = read_file(path, code, sizeof code)};
    VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO),
                                        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                  .pName = "main"}};
    CHECK(vkCreatePipelineLayout(device, &layout, NULL, &info.layout));
    CHECK(vkCreateShaderModule(device, &shader, NULL, &info.stage.module));
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));

    VkCommandBuffer commands = begin();
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, info.layout, 0, 1, &set, 0,
                            NULL);
    vkCmdPushConstants(commands, info.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof n, &n);
    for (int i = 0; i < LAUNCHES; i++) {
        vkCmdDispatch(commands, n / TILE, n / TILE, 1);
        add_barrier(commands);
    }
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

int main(int argc, char **argv) {
    require(argc == 7, "give PRODUCT.spv N A B C SECONDS");
    uint32_t n = strtoul(argv[2], NULL, 10);
    size_t size = sizeof(float) * n * n;
    open_device();
    void *data;
    VkBuffer staging = new_buffer(size, &data);
    VkBuffer buffers[] = {new_buffer(size / 2, NULL), new_buffer(size / 2, NULL),
                          new_buffer(size, NULL)};
    for (int i = 0; i < 2; i++)
        copy(staging, buffers[i], read_file(argv[3 + i], data, size / 2));

    VkCommandBuffer launches = record_launches(argv[1], buffers, n);
    double best = 1e9, end = now() + strtod(argv[6], NULL);
    do {
        double start = now();
        run(launches);
        double seconds = (now() - start) / LAUNCHES;
        best = seconds < best ? seconds : best;
    } while (now() < end);
    printf("%g\n", best);

    copy(buffers[2], staging, size);
    FILE *file = fopen(argv[5], "wb");
    require(file && fwrite(data, 1, size, file) == size && !fclose(file), argv[5]);
    return 0;
}
