cmake_minimum_required(VERSION 3.21)

set(version_file ${CMAKE_CURRENT_SOURCE_DIR}/internal/engine/options.go)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_file})
file(STRINGS ${version_file} version_line REGEX "^const Version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")

project(plait VERSION ${version} LANGUAGES C)

option(PLAIT_BUILD_CLI "Build the command-line tool" ${PROJECT_IS_TOP_LEVEL})
option(PLAIT_BUILD_EXAMPLES "Build the C and C++ examples" ${PROJECT_IS_TOP_LEVEL})
option(PLAIT_BUILD_TESTS "Build the C and C++ tests" ${PROJECT_IS_TOP_LEVEL})
option(PLAIT_INSTALL "Add Plait to what `cmake --install` installs" ${PROJECT_IS_TOP_LEVEL})
option(PLAIT_SANITIZE "Build all C with AddressSanitizer, for the tests" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic)
if(PLAIT_SANITIZE)
  add_compile_options(-fsanitize=address -g1)
  add_link_options(-fsanitize=address)
  # A recent kernel may put a position-independent program where an older sanitizer has its heap.
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -no-pie")
  set(core_tags -tags=sanitize)
endif()

# The front looks for the core beside itself. The generator expression keeps a generator of several
# configurations from adding a folder for each.
set(library_dir ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${library_dir}>)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${library_dir}>)

find_package(Threads REQUIRED)
find_program(PLAIT_GO go REQUIRED DOC "The Go toolchain")

set(exports ${PROJECT_SOURCE_DIR}/capi/front/exports.map)
set(core ${library_dir}/libplait_core.so)
set(cli ${PROJECT_BINARY_DIR}/bin/plait)

# These always run: Go knows best what is stale. No path is a part of how it compiles, so all
# checkouts and build folders share its cache.
set(go_build ${PLAIT_GO} build -trimpath -buildvcs=false)
add_custom_target(plait_core
  COMMAND ${CMAKE_COMMAND} -E env CGO_ENABLED=1 CC=${CMAKE_C_COMPILER} ${go_build} ${core_tags} -buildmode=c-shared
          "-ldflags=-extldflags '-Wl,-soname,libplait_core.so -Xlinker \"--version-script=${exports}\"'"
          -o ${core} ./capi
  BYPRODUCTS ${core} ${library_dir}/libplait_core.h
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  VERBATIM)
if(PLAIT_BUILD_CLI)
  add_custom_target(plait_cli ALL
    COMMAND ${CMAKE_COMMAND} -E env CGO_ENABLED=0 ${go_build} -o ${cli} ./cmd/plait
    BYPRODUCTS ${cli}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    VERBATIM)
endif()

# Adds a library of the front, and of any further sources.
function(plait_add_front name)
  add_library(${name} SHARED capi/front/front.c capi/front/load.c ${ARGN})
  add_dependencies(${name} plait_core)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE capi/front)
  target_compile_definitions(${name} PRIVATE PLAIT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  # The core cannot be unloaded, so the front, which watches for forks on its behalf, must stay too.
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${exports})
endfunction()

plait_add_front(plait)
add_library(plait::plait ALIAS plait)

# The Python package has a front of its own, which finds Python's functions in the interpreter.
if(PROJECT_IS_TOP_LEVEL)
  set(native bindings/python/native)
  plait_add_front(plait_python
    ${native}/dlpack.c ${native}/interrupt.c ${native}/private.c ${native}/run.c)
  add_dependencies(plait plait_python)
endif()

if(PLAIT_INSTALL)
  include(cmake/install.cmake)
endif()

# Plait itself needs no C++ compiler.
if(PLAIT_BUILD_EXAMPLES OR PLAIT_BUILD_TESTS)
  include(CheckLanguage)
  check_language(CXX)
  if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
  endif()
endif()
if(PLAIT_BUILD_EXAMPLES)
  add_subdirectory(examples/c)
  if(CMAKE_CXX_COMPILER)
    add_subdirectory(examples/cpp)
  endif()
endif()
if(PLAIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
endif()
