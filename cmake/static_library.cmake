# The static library is one object: Shoal's code and what it uses of other static libraries, with
# every name but the API's hidden. It cannot clash with a program's own names, or its own glslang.

# Sorts link items, and what they link to, into `archives` and `system_libraries`.
function(shoal_sort_libraries)
  foreach(item ${ARGN})
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" item "${item}")
    if(TARGET "${item}")
      get_target_property(type ${item} TYPE)
      if(NOT type STREQUAL "INTERFACE_LIBRARY")
        get_target_property(file ${item} LOCATION)
        shoal_sort_libraries(${file})
      endif()
      get_target_property(needs ${item} INTERFACE_LINK_LIBRARIES)
      if(needs)
        shoal_sort_libraries(${needs})
      endif()
    elseif(item MATCHES "\\.a$" AND NOT item MATCHES "\\.dll\\.a$")
      list(APPEND archives ${item})
    elseif(NOT item MATCHES "^(\\$<|::@|-Wl,--(start|end)-group)")
      list(APPEND system_libraries ${item})
    endif()
  endforeach()
  set(archives ${archives} PARENT_SCOPE)
  set(system_libraries ${system_libraries} PARENT_SCOPE)
endfunction()

set(archives "")
set(system_libraries "")
shoal_sort_libraries(shoal_needs)
if(uses_cxx)
  set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER cxx_runtime INCLUDE REGEX "c\\+\\+")
  list(PREPEND system_libraries ${cxx_runtime})
endif()
list(REMOVE_DUPLICATES archives)
list(REMOVE_DUPLICATES system_libraries)

set(merged ${CMAKE_CURRENT_BINARY_DIR}/shoal${CMAKE_C_OUTPUT_EXTENSION})
add_custom_command(
  OUTPUT ${merged}
  COMMAND ${CMAKE_COMMAND} -DSYSTEM=${CMAKE_SYSTEM_NAME} -DLINKER=${CMAKE_LINKER} -DNM=${CMAKE_NM}
          -DOBJCOPY=${CMAKE_OBJCOPY} "-DOBJECTS=$<TARGET_OBJECTS:shoal_objects>"
          "-DARCHIVES=${archives}" -DOUTPUT=${merged} -P ${CMAKE_CURRENT_LIST_DIR}/merge_objects.cmake
  DEPENDS shoal_objects $<TARGET_OBJECTS:shoal_objects> ${CMAKE_CURRENT_LIST_DIR}/merge_objects.cmake
  VERBATIM)
add_library(shoal_static STATIC ${merged})
set_target_properties(shoal_static PROPERTIES OUTPUT_NAME shoal LINKER_LANGUAGE C)
target_link_libraries(shoal_static INTERFACE ${system_libraries})
