# Shoal and a plain Vulkan program run the same SPIR-V. Making it takes a current glslang.
find_program(CURRENT_GLSLANG glslang HINTS ${SHOAL_COMPILERS}/bin) # older ones had another name
find_package(Vulkan QUIET)
if(CURRENT_GLSLANG AND Vulkan_FOUND)
  add_custom_command(
    OUTPUT product.spv
    COMMAND ${CURRENT_GLSLANG} --quiet --target-env vulkan1.2 -o product.spv
            ${CMAKE_CURRENT_SOURCE_DIR}/product.comp
    DEPENDS product.comp)
  add_executable(matrices-vulkan vulkan_host.c product.spv)
  target_link_libraries(matrices-vulkan PRIVATE Vulkan::Vulkan)
  set_target_properties(matrices-vulkan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(shoal-bench matrices-vulkan)
endif()
