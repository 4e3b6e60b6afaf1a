if(NOT TARGET shoal_command)
  return()
endif()
set(cli ${PROJECT_SOURCE_DIR}/cli)
shoal_test(fuzz_npy shoal fuzz_npy.c ${cli}/npy.c ${cli}/array.c ${cli}/common.c ${cli}/progress.c
           ${cli}/${system_folder}/system.c)
target_include_directories(test_fuzz_npy PRIVATE ${cli} ${PROJECT_SOURCE_DIR}/src)

# The tests in Python run on this machine, and start the command by its usual name.
if(CMAKE_CROSSCOMPILING_EMULATOR AND CMAKE_EXECUTABLE_SUFFIX)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/shoal
       CONTENT "#!/bin/sh\nexec ${CMAKE_CROSSCOMPILING_EMULATOR} '$<TARGET_FILE:shoal_command>' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()

shoal_pytest(cli_commands test_commands.py)
shoal_pytest(cli_inspection test_inspection.py)
shoal_pytest(cli_constants test_constants.py)
shoal_pytest(cli_files test_files.py)
shoal_pytest(cli_map test_map.py)
shoal_pytest(cli_pictures test_pictures.py)
shoal_pytest(cli_prints test_prints.py)
shoal_pytest(cli_races test_races.py)
