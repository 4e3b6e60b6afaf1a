# A user's project. It takes Shoal from an installation, or with -DREPOSITORY= by FetchContent.
cmake_minimum_required(VERSION 3.22)
project(consumer C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(shoal GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(shoal)
else()
  find_package(shoal 0.1 REQUIRED)
endif()

foreach(library shoal shoal_static)
  add_executable(with_${library} main.c)
  target_link_libraries(with_${library} PRIVATE shoal::${library})
endforeach()
