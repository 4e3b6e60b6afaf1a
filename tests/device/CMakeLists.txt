foreach(suite shapes arguments streams order faults indices recovery sequences pipes replays compiling choosing misuse load
        rounding premises)
  shoal_device_test(${suite} ${suite}.c)
endforeach()

add_custom_command(
  OUTPUT wrapped.o
  COMMAND ${CMAKE_LINKER} -r --wrap=malloc --wrap=calloc --wrap=realloc --wrap=write -o wrapped.o
          $<TARGET_OBJECTS:shoal_objects>
  DEPENDS shoal_objects $<TARGET_OBJECTS:shoal_objects>
  COMMAND_EXPAND_LISTS)
shoal_test(scarcity shoal_needs scarcity.c wrapped.o)
target_link_libraries(test_scarcity PRIVATE harness)
set_target_properties(test_scarcity PROPERTIES LINKER_LANGUAGE CXX)

shoal_device_test(inference inference.c)

add_executable(test_huge huge.c)
target_link_libraries(test_huge PRIVATE shoal harness)

# Every back end again, with its launches timed and cut up.
add_test(NAME order_with_watchdog COMMAND test_order)
set_tests_properties(order_with_watchdog PROPERTIES ENVIRONMENT
                     "SHOAL_DEBUG=verify,watchdog;SHOAL_CACHE=${PROJECT_BINARY_DIR}/test-cache")
