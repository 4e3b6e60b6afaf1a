#include "backend/vulkan/internal.h"

#include "os/os.h"

#include <stdlib.h>

shoal_status vulkan_fail(VkResult result, const char *action) {
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
        return FAIL(SHOAL_ERROR_OUT_OF_MEMORY, "Vulkan could not %s: out of host memory", action);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
    case VK_ERROR_MEMORY_MAP_FAILED:
        return FAIL(SHOAL_ERROR_OUT_OF_MEMORY,
                    "Vulkan could not %s: out of device memory; destroy buffers that are no longer "
                    "needed",
                    action);
    case VK_ERROR_DEVICE_LOST:
        return FAIL(SHOAL_ERROR_DEVICE_LOST,
                    "Vulkan could not %s: the device was lost, as happens when a kernel outlasts "
                    "the system's time limit; give each launch less work",
                    action);
    default:
        return FAIL(SHOAL_ERROR_DRIVER,
                    "Vulkan could not %s: the driver gave error %d; update it, or choose another "
                    "device",
                    action, (int)result);
    }
}

void vulkan_load_device(const VulkanDriver *driver, VkDevice device, DeviceFunctions *functions) {
#define LOAD(name) functions->name = (PFN_vk##name)driver->vk.GetDeviceProcAddr(device, "vk" #name);
    DEVICE_FUNCTIONS(LOAD)
#undef LOAD
}

static VkResult create_instance(PFN_vkGetInstanceProcAddr find, VkInstance *instance) {
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)find(NULL, "vkCreateInstance");
    // A loader that has this extension hides drivers such as MoltenVK from those who do not ask.
    const char *portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pEngineName = "Shoal",
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR,
                                 .pApplicationInfo = &application,
                                 .enabledExtensionCount = 1,
                                 .ppEnabledExtensionNames = &portability};
    // Asking first which extensions there are would load every driver one more time.
    VkResult result = create(&info, NULL, instance);
    if (result != VK_ERROR_EXTENSION_NOT_PRESENT)
        return result;
    info.flags = info.enabledExtensionCount = 0;
    return create(&info, NULL, instance);
}

// The loader unloads the drivers with the last instance, and NVIDIA's will load only 30 times.
static void keep_nvidia_loaded(const AdapterList *list) {
    static const char *const names[] = {"libGLX_nvidia.so.0", "libEGL_nvidia.so.0", NULL};
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->adapters[i].info.vendor_id == VENDOR_NVIDIA)
            library_open(names);
    }
}

static void close_driver(void *state) {
    VulkanDriver *driver = state;
    driver->vk.DestroyInstance(driver->instance, NULL);
    free(driver);
}

static shoal_status open_driver(void **opened, AdapterList *list) {
    // macOS does not search the folders where the Vulkan SDK and Homebrew put the loader. MoltenVK
    // can stand in for one, and Homebrew installs it alone.
    static const char *const names[] = {"libvulkan.so.1",
                                        "vulkan-1.dll",
                                        "libvulkan.1.dylib",
                                        "/usr/local/lib/libvulkan.1.dylib",
                                        "/opt/homebrew/lib/libvulkan.1.dylib",
                                        "libMoltenVK.dylib",
                                        "/usr/local/lib/libMoltenVK.dylib",
                                        "/opt/homebrew/lib/libMoltenVK.dylib",
                                        "libvulkan.so",
                                        NULL};
    void *library = library_open(names);
    PFN_vkGetInstanceProcAddr find =
        library ? (PFN_vkGetInstanceProcAddr)library_function(library, "vkGetInstanceProcAddr")
                : NULL;
    if (!find)
        return FAIL(SHOAL_ERROR_NO_DEVICE, "the Vulkan loader is not installed; install it "
                                           "(libvulkan1) and " VULKAN_DRIVER_ADVICE);
    VkInstance instance;
    VkResult result = create_instance(find, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return FAIL(SHOAL_ERROR_NO_DEVICE,
                    "no Vulkan 1.1 driver would start; install " VULKAN_DRIVER_ADVICE);
    TRY(vulkan_check(result, "start"));

    InstanceFunctions functions;
#define LOAD(name) functions.name = (PFN_vk##name)find(instance, "vk" #name);
    INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
    VulkanDriver *driver = malloc(sizeof *driver);
    if (!driver) {
        functions.DestroyInstance(instance, NULL);
        return FAIL_NO_MEMORY();
    }
    *driver = (VulkanDriver){.vk = functions, .instance = instance};
    shoal_status status = vulkan_list_adapters(driver, list);
    if (status) {
        close_driver(driver);
        return status;
    }
    keep_nvidia_loaded(list);
    *opened = driver;
    return SHOAL_OK;
}

const Backend vulkan_backend = {
    .open = open_driver,
    .close = close_driver,
    .device_open = vulkan_device_open,
    .device_close = vulkan_device_close,
    .native = vulkan_native,
    .memory_create = vulkan_memory_create,
    .memory_destroy = vulkan_memory_destroy,
    .invalidate = vulkan_invalidate,
    .translate = vulkan_translate,
    .pipeline_create = vulkan_pipeline_create,
    .pipeline_destroy = vulkan_pipeline_destroy,
    .execute = vulkan_execute,
    .submit = vulkan_submit,
    .completed = vulkan_completed,
    .wait = vulkan_wait,
    .elapsed = vulkan_elapsed,
    .record = vulkan_record,
    .recording_destroy = vulkan_recording_destroy,
};
