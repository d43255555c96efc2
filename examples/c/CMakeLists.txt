cmake_minimum_required(VERSION 3.21)
project(classify LANGUAGES C)

# Plait's own build has the target already.
if(NOT TARGET plait::plait)
  find_package(plait REQUIRED)
endif()

# Turn the model into a list of bytes for classify.c to include. CMake runs again if it changes.
set(model ${CMAKE_CURRENT_SOURCE_DIR}/../digits/digits.ort)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${model})
file(READ ${model} hex HEX)
string(REGEX REPLACE "(..)" "0x\\1,\n" bytes ${hex})
file(CONFIGURE OUTPUT digits.ort.inc CONTENT "${bytes}")

add_executable(classify classify.c)
target_include_directories(classify PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(classify PRIVATE plait::plait)
