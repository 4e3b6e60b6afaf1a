# What differs between operating systems. `system_folder` names the sources for this one, and
# `own_folder` is how a program's search path names the folder that it is in.
set(system_folder posix)
set(own_folder $ORIGIN)
if(APPLE)
  set(own_folder @loader_path)
elseif(WIN32)
  if(MSVC)
    message(FATAL_ERROR "Build Shoal with MinGW-w64. A program built with MSVC can then link to the DLL.")
  endif()
  enable_language(RC)
  set(system_folder windows)
  add_compile_definitions(_FILE_OFFSET_BITS=64)
  # So that nothing needs MinGW's own DLLs.
  add_link_options(-static)

  # MinGW's own fma rounds twice, and its sin of a large number is wrong. These come from the
  # Universal C Runtime instead, which is part of Windows since 10.
  set(functions acos acosh asin asinh atan atan2 atanh cos cosh exp exp2 fma fmod log log2 modf pow
                remainder sin sinh tan tanh)
  list(TRANSFORM functions REPLACE ".+" "\\0\n\\0f\n")
  string(JOIN "" exports "EXPORTS\n" ${functions})
  file(CONFIGURE OUTPUT math.def CONTENT "${exports}")
  set(math_library ${PROJECT_BINARY_DIR}/libucrt_math.dll.a)
  if(${PROJECT_BINARY_DIR}/math.def IS_NEWER_THAN ${math_library})
    execute_process(COMMAND ${CMAKE_DLLTOOL} -D api-ms-win-crt-math-l1-1-0.dll -d math.def -l ${math_library}
                    WORKING_DIRECTORY ${PROJECT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  link_libraries($<BUILD_INTERFACE:${math_library}>)
endif()
