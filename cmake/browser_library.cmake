# The library for the browser: one object with only the API's names, as in static_library.cmake,
# and the JavaScript that it calls.
set(merged ${CMAKE_CURRENT_BINARY_DIR}/shoal.o)
set(hide_names ${CMAKE_CURRENT_LIST_DIR}/hide_wasm_names.mjs)
add_custom_command(
  OUTPUT ${merged}
  COMMAND ${CMAKE_C_COMPILER} -r $<TARGET_OBJECTS:shoal_objects> -o ${merged}
  COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} ${hide_names} ${merged}
  DEPENDS shoal_objects $<TARGET_OBJECTS:shoal_objects> ${hide_names}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(shoal STATIC ${merged})
add_library(shoal::shoal ALIAS shoal)
set_target_properties(shoal PROPERTIES LINKER_LANGUAGE C)
target_include_directories(shoal INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# Asyncify lets a call wait for the browser. The front ends recurse as deeply as a kernel nests.
set(flags -sASYNCIFY -sASYNCIFY_STACK_SIZE=65536 -sSTACK_SIZE=4MB -sALLOW_MEMORY_GROWTH)
target_link_options(shoal INTERFACE ${flags})
set(scripts ${PROJECT_SOURCE_DIR}/src/os/browser/sleep.js
            ${PROJECT_SOURCE_DIR}/src/backend/webgpu/browser/webgpu.js)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME)
  target_link_options(shoal INTERFACE $<BUILD_INTERFACE:--js-library=${script}>
                      $<INSTALL_INTERFACE:--js-library=$<INSTALL_PREFIX>/lib/shoal/${name}>)
  set_property(TARGET shoal APPEND PROPERTY INTERFACE_LINK_DEPENDS $<BUILD_INTERFACE:${script}>)
  list(APPEND flags "--js-library=\${libdir}/shoal/${name}")
endforeach()

if(SHOAL_INSTALL)
  install(TARGETS shoal EXPORT shoal DESTINATION lib INCLUDES DESTINATION include)
  install(EXPORT shoal NAMESPACE shoal:: FILE shoal-config.cmake DESTINATION lib/cmake/shoal)
  install(FILES ${PROJECT_SOURCE_DIR}/include/shoal.h DESTINATION include)
  install(FILES ${scripts} DESTINATION lib/shoal)
  list(JOIN flags " " flags)
  file(CONFIGURE OUTPUT shoal.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..

Name: shoal
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${libdir}/../include
Libs: -L${libdir} -lshoal @flags@
]])
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/shoal.pc DESTINATION lib/pkgconfig)
endif()
