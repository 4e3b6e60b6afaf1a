# What the library's code links to.
add_library(shoal_needs INTERFACE)
if(NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
  target_link_libraries(shoal_needs INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)
endif()

add_library(shoal_objects OBJECT)
target_include_directories(shoal_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(shoal_objects PRIVATE SHOAL_BUILDING)
target_link_libraries(shoal_objects PUBLIC shoal_needs)
set_target_properties(shoal_objects PROPERTIES C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)

# Adds the sources of some folders under src/.
function(shoal_add_folders)
  foreach(folder ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.c
         ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
    target_sources(shoal_objects PRIVATE ${sources})
  endforeach()
endfunction()

# Writes a header that has each file NAME.wgsl of a folder as the string wgsl_NAME.
function(shoal_embed_wgsl folder header)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.wgsl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(strings "")
  foreach(path ${files})
    get_filename_component(name ${path} NAME_WE)
    file(READ ${path} text)
    string(REGEX REPLACE " *//[^\n]*" "" text "${text}")
    string(HEX "${text}" text)
    string(REGEX REPLACE "(..)" "0x\\1," text "${text}")
    string(APPEND strings "static const char wgsl_${name}[] = {${text}0};\n")
  endforeach()
  file(CONFIGURE OUTPUT ${header} CONTENT "${strings}")
endfunction()

if(WIN32)
  set(system_sources os/windows os/plain)
elseif(EMSCRIPTEN)
  set(system_sources os/browser os/plain)
  target_sources(shoal_objects PRIVATE os/posix/destination.c os/posix/file.c os/posix/machine.c
                                       os/posix/process.c)
else()
  set(system_sources os/posix)
endif()
shoal_add_folders(base os ${system_sources} spirv spirv/analysis spirv/passes spirv/passes/sharing
                  spirv/verify lang lang/wgsl backend/ptx
                  core/api core/sequence core/launch core/kernel core/memory core/device)

# Each optional part has a file that declares its option and adds its sources and libraries.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS part.cmake)
foreach(part ${parts})
  include(${part})
endforeach()

# build_digest.h tells the disk cache's entries from those of a build with other compilers.
file(GLOB_RECURSE compilers CONFIGURE_DEPENDS lang/*.[ch] lang/*.cpp spirv/*.[ch] emit/*.[ch] backend/*.[ch]
     backend/*.cpp)
set(digest_script ${PROJECT_SOURCE_DIR}/cmake/digest_sources.cmake)
add_custom_command(
  OUTPUT build_digest.h
  COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} "-DSOURCES=${compilers}"
          -DOUTPUT=build_digest.h -P ${digest_script}
  DEPENDS ${compilers} ${digest_script}
  VERBATIM)
target_sources(shoal_objects PRIVATE build_digest.h)
target_include_directories(shoal_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(EMSCRIPTEN)
  include(${PROJECT_SOURCE_DIR}/cmake/browser_library.cmake)
  return()
endif()

add_library(shoal SHARED $<TARGET_OBJECTS:shoal_objects>)
target_link_libraries(shoal PRIVATE shoal_needs)
set_target_properties(shoal PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(APPLE)
  target_link_options(shoal PRIVATE LINKER:-dead_strip)
  # Only the libraries in C++ have names to hide, and Zig's linker lacks this option.
  if(SHOAL_GLSL OR SHOAL_SPIRV OR SHOAL_OPENGL)
    target_link_options(shoal PRIVATE "LINKER:-exported_symbol,_shoal_*")
  endif()
elseif(NOT WIN32)
  target_link_options(shoal PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map
                      LINKER:--gc-sections LINKER:--as-needed)
  if(NOT SHOAL_SANITIZE) # clang leaves a sanitizer's functions to the program
    target_link_options(shoal PRIVATE LINKER:--no-undefined)
  endif()
endif()

set(libraries shoal)
if(SHOAL_STATIC)
  include(${PROJECT_SOURCE_DIR}/cmake/static_library.cmake)
  list(APPEND libraries shoal_static)
endif()
# The command and Python link to the static library if there is one, and so stand alone.
list(GET libraries -1 last)
add_library(shoal_for_programs ALIAS ${last})
foreach(library ${libraries})
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  add_library(shoal::${library} ALIAS ${library})
endforeach()

# For tests of the library's insides.
add_library(shoal_internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:shoal_objects>)
target_include_directories(shoal_internal PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(shoal_internal PUBLIC shoal_needs)
