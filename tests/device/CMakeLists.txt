foreach(suite shapes arguments streams order faults sequences pipes replays compiling choosing misuse load processes
        rounding)
  shoal_device_test(${suite} ${suite}.c)
endforeach()

add_executable(test_guest guest.c)
target_include_directories(test_guest PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_guest PRIVATE ${CMAKE_DL_LIBS})
if(SHOAL_SANITIZE MATCHES address)
  target_sources(test_guest PRIVATE ../keep_loaded.c)
endif()
target_compile_definitions(test_processes PRIVATE SHOAL_LIBRARY="$<TARGET_SONAME_FILE_NAME:shoal>")
add_dependencies(test_processes test_guest)

add_custom_command(
  OUTPUT wrapped.o
  COMMAND ${CMAKE_LINKER} -r --wrap=malloc --wrap=calloc --wrap=realloc --wrap=write -o wrapped.o
          $<TARGET_OBJECTS:shoal_objects>
  DEPENDS shoal_objects $<TARGET_OBJECTS:shoal_objects>
  COMMAND_EXPAND_LISTS)
shoal_test(scarcity shoal_needs scarcity.c wrapped.o)
target_link_libraries(test_scarcity PRIVATE harness)
set_target_properties(test_scarcity PROPERTIES LINKER_LANGUAGE CXX)

add_executable(test_huge huge.c)
target_link_libraries(test_huge PRIVATE shoal harness)
