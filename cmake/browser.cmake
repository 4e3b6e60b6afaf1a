# A build for the browser, with Emscripten. It has no driver but WebGPU, and no library in C++.
foreach(part VULKAN CUDA OPENCL OPENGL GLSL SPIRV COMMAND)
  set(SHOAL_${part} OFF)
endforeach()

# Emscripten must not see the system's headers, but for these two, which suit any machine.
find_path(SHOAL_SPIRV_HEADERS spirv/unified1/spirv.h PATHS /usr/include /usr/local/include
          /opt/homebrew/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
find_file(SHOAL_XXHASH_HEADER xxhash.h PATHS /usr/include /usr/local/include /opt/homebrew/include
          NO_CMAKE_FIND_ROOT_PATH REQUIRED)
file(COPY ${SHOAL_SPIRV_HEADERS}/spirv ${SHOAL_XXHASH_HEADER} DESTINATION ${PROJECT_BINARY_DIR}/headers)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/headers)
