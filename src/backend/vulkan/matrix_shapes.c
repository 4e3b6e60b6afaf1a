// The products that a device's matrix units make, by VK_KHR_cooperative_matrix.
#include "backend/vulkan/internal.h"

// A driver that has more than this many has them for types that Shoal lacks.
enum { MOST_OFFERED = 128 };

static shoal_type component_type(uint32_t component) {
    // In the order of VkComponentTypeKHR.
    static const shoal_type types[] = {SHOAL_TYPE_F16, SHOAL_TYPE_F32, SHOAL_TYPE_F64,
                                       SHOAL_TYPE_I8,  SHOAL_TYPE_I16, SHOAL_TYPE_I32,
                                       SHOAL_TYPE_I64, SHOAL_TYPE_U8,  SHOAL_TYPE_U16,
                                       SHOAL_TYPE_U32, SHOAL_TYPE_U64};
    return component < COUNT_OF(types) ? types[component] : SHOAL_TYPE_ANY;
}

void vulkan_list_matrix_shapes(const VulkanDriver *driver, VkPhysicalDevice physical,
                               const Abilities *abilities, shoal_device_info *info) {
    // Without full subgroups, a kernel could not tell how many threads share a matrix.
    if (!abilities->matrices.cooperativeMatrix || !abilities->memory_model.vulkanMemoryModel ||
        !abilities->subgroup_control.computeFullSubgroups ||
        !driver->vk.GetPhysicalDeviceCooperativeMatrixPropertiesKHR)
        return;
    VkCooperativeMatrixPropertiesKHR offered[MOST_OFFERED];
    uint32_t count = MOST_OFFERED;
    for (uint32_t i = 0; i < count; i++)
        offered[i] = (VkCooperativeMatrixPropertiesKHR){
            .sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
    if (driver->vk.GetPhysicalDeviceCooperativeMatrixPropertiesKHR(physical, &count, offered) < 0)
        return;
    for (uint32_t i = 0; i < count && info->matrix_shape_count < SHOAL_MAX_MATRIX_SHAPES; i++) {
        const VkCooperativeMatrixPropertiesKHR *own = &offered[i];
        shoal_matrix_shape shape = {own->MSize, own->NSize, own->KSize, component_type(own->AType),
                                    component_type(own->CType)};
        if (shape.operand_type && shape.result_type && own->BType == own->AType &&
            own->ResultType == own->CType && !own->saturatingAccumulation &&
            own->scope == VK_SCOPE_SUBGROUP_NV)
            info->matrix_shapes[info->matrix_shape_count++] = shape;
    }
}
