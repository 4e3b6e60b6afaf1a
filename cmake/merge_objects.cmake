# Links OBJECTS, and what they need of ARCHIVES, into OUTPUT, whose global names all begin shoal_.

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

if(SYSTEM MATCHES "Darwin|iOS")
  run(${LINKER} -r -exported_symbol "_shoal_*" ${OBJECTS} ${ARCHIVES} -o ${OUTPUT})
  return()
endif()

# Left in their groups, C++ templates could be dropped in favour of the program's own copies.
run(${LINKER} -r --force-group-allocation ${OBJECTS} --start-group ${ARCHIVES} --end-group
    -o ${OUTPUT})
if(NOT SYSTEM STREQUAL "Windows")
  run(${OBJCOPY} --wildcard --keep-global-symbol=shoal_* ${OUTPUT})
endif()

# What cannot be made local is renamed: C++'s unique symbols, and the names of a COFF object.
run(${NM} --defined-only --extern-only --portability ${OUTPUT})
string(REGEX REPLACE "([^ \n]+) [^\n]*" "\\1 shoal_private_\\1" renames "\n${output}")
string(REGEX REPLACE "\n(shoal_|\\.)[^\n]*" "" renames "${renames}")
if(renames MATCHES "shoal_private_")
  string(STRIP "${renames}" renames) # objcopy refuses an empty line
  file(WRITE ${OUTPUT}.renames "${renames}\n")
  run(${OBJCOPY} --redefine-syms=${OUTPUT}.renames ${OUTPUT})
endif()
