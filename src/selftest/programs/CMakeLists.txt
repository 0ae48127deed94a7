# Builds the selftest's program in either of CMake's two ways.
cmake_minimum_required(VERSION 3.16)
project(selftest LANGUAGES CXX)

if(AS_LANGUAGE)
  enable_language(HIP)
  add_executable(selftest selftest.hip)
else()
  find_package(hip REQUIRED)
  configure_file(selftest.hip selftest.cpp COPYONLY)
  add_executable(selftest "${CMAKE_BINARY_DIR}/selftest.cpp")
  target_include_directories(selftest PRIVATE "${CMAKE_SOURCE_DIR}")
  target_link_libraries(selftest PRIVATE hip::device)
endif()

# The compiler then names every file that it uses.
target_compile_options(selftest PRIVATE -v -H)
