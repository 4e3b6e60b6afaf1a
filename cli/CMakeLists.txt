find_package(Threads REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_path(CJSON_INCLUDE_DIR cJSON.h PATH_SUFFIXES cjson REQUIRED)
find_library(CJSON_LIBRARY cjson REQUIRED)

# help.txt is both --help and the man page.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS help.txt)
file(READ help.txt help)
string(REPLACE "\n" "\\n" literal "${help}")
file(CONFIGURE OUTPUT help.h CONTENT "#define HELP \"@literal@\"\n" @ONLY)
string(REGEX REPLACE "^Usage: ([^\n]*)" ".B \\1\n.SH DESCRIPTION" manual "${help}")
string(REGEX REPLACE "\n\n([^\n]*):\n" "\n.SH \\1\n" manual "${manual}")
string(REGEX REPLACE "\n   +" "\n" manual "${manual}")
string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*)  +" "\n.TP\n.B \\1\n" manual "${manual}")
string(REGEX REPLACE "\n  ([^\n]*)" "\n.TP\n.B \\1" manual "${manual}")
string(REGEX REPLACE "\n(NAME is|\\.npy)" "\n\\\\&\\1" manual "${manual}")
string(REPLACE "\n\\&NAME" "\n.PP\nNAME" manual "${manual}")
string(REPLACE "-" "\\-" manual "${manual}")
configure_file(shoal.1.in ${PROJECT_BINARY_DIR}/shoal.1 @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.c ${system_folder}/*.c)
# The command writes its outputs as the library saves a kernel.
add_executable(shoal_command ${sources} ${PROJECT_SOURCE_DIR}/src/os/${system_folder}/destination.c)
# On Windows a program gets an import library too, which must not replace that of the DLL.
set_target_properties(shoal_command PROPERTIES OUTPUT_NAME shoal ARCHIVE_OUTPUT_NAME shoal_command)
target_include_directories(shoal_command PRIVATE . ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/src)
target_include_directories(shoal_command SYSTEM PRIVATE ${CJSON_INCLUDE_DIR})
target_link_libraries(shoal_command PRIVATE shoal_for_programs PNG::PNG JPEG::JPEG ${CJSON_LIBRARY}
                                            Threads::Threads m)
if(WIN32)
  target_sources(shoal_command PRIVATE windows/shoal.rc)
endif()
