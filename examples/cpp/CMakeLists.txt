cmake_minimum_required(VERSION 3.21)
project(stream LANGUAGES CXX)

# Plait's own build has the target already.
if(NOT TARGET plait::plait)
  find_package(plait REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(stream stream.cpp)
target_compile_features(stream PRIVATE cxx_std_17)
target_compile_definitions(stream PRIVATE DIGITS="${CMAKE_CURRENT_SOURCE_DIR}/../digits")
target_link_libraries(stream PRIVATE plait::plait Threads::Threads)
