foreach(suite shapes arguments streams order faults indices recovery sequences pipes replays compiling choosing misuse load
        rounding premises)
  shoal_device_test(${suite} ${suite}.c)
endforeach()

# A copy of the library whose calls go to the test's own functions. macOS has no objcopy.
if(NOT APPLE)
  set(wrapped ${CMAKE_CURRENT_BINARY_DIR}/wrapped.a)
  set(renamings malloc calloc realloc write)
  list(TRANSFORM renamings REPLACE ".+" "--redefine-sym=\\0=__wrap_\\0")
  add_custom_command(
    OUTPUT ${wrapped}
    COMMAND ${CMAKE_COMMAND} -E rm -f ${wrapped}
    COMMAND ${CMAKE_AR} qcs ${wrapped} $<TARGET_OBJECTS:shoal_objects>
    COMMAND ${CMAKE_OBJCOPY} ${renamings} ${wrapped}
    DEPENDS shoal_objects $<TARGET_OBJECTS:shoal_objects>
    COMMAND_EXPAND_LISTS)
  shoal_test(scarcity "${wrapped};shoal_needs" scarcity.c ${wrapped})
  target_link_libraries(test_scarcity PRIVATE harness)
  set_target_properties(test_scarcity PROPERTIES LINKER_LANGUAGE CXX)
endif()

shoal_device_test(inference inference.c)

add_executable(test_huge huge.c)
target_link_libraries(test_huge PRIVATE shoal harness)

# Every back end again, with its launches timed and cut up.
add_test(NAME order_with_watchdog COMMAND test_order)
set_tests_properties(order_with_watchdog PROPERTIES ENVIRONMENT
                     "SHOAL_DEBUG=verify,watchdog;SHOAL_CACHE=${PROJECT_BINARY_DIR}/test-cache")
