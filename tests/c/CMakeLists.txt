add_executable(run_model run_model.c)
target_link_libraries(run_model PRIVATE plait::plait)

# Each file NAME_test.c is a program and a test.
add_library(test_fixtures OBJECT check.c digits.c gate.c onnx.c)
target_link_libraries(test_fixtures PUBLIC plait::plait Threads::Threads m)
target_compile_definitions(test_fixtures PUBLIC
  _GNU_SOURCE
  DIGITS="${PROJECT_SOURCE_DIR}/examples/digits"
  DATA="${PROJECT_SOURCE_DIR}/tests/testdata"
  FRONT="$<TARGET_FILE:plait>"
  CORE="$<TARGET_FILE_DIR:plait>/libplait_core.so"
  VERSION="${PROJECT_VERSION}")
foreach(name IN ITEMS value light container session run handle process fork shortage stop state entry async queue operator memory metadata trace cuda)
  add_executable(${name}_test ${name}_test.c)
  target_link_libraries(${name}_test PRIVATE test_fixtures ${CMAKE_DL_LIBS})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  # The first needs a driver, which `make test-cuda` gives it. The sanitizer's own locks do not survive
  # a fork beside other threads.
  if(NOT name STREQUAL cuda AND NOT (PLAIT_SANITIZE AND name STREQUAL fork))
    add_test(NAME ${name} COMMAND ${name}_test)
  endif()
endforeach()

add_executable(soak EXCLUDE_FROM_ALL soak.c)
target_link_libraries(soak PRIVATE test_fixtures)
set_target_properties(soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(header ${PROJECT_SOURCE_DIR}/include/plait.h)
add_test(NAME header_is_cpp
  COMMAND ${CMAKE_C_COMPILER} -x c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only ${header})

if(CMAKE_CXX_COMPILER)
  add_executable(cpp_test cpp_test.cpp)
  target_link_libraries(cpp_test PRIVATE test_fixtures)
  target_compile_options(cpp_test PRIVATE -O0) # which builds far sooner
  set_target_properties(cpp_test PROPERTIES
    CXX_STANDARD 17 CXX_EXTENSIONS OFF RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME cpp COMMAND cpp_test)
  add_test(NAME cpp_header_suits_strict_projects
    COMMAND ${CMAKE_CXX_COMPILER} -x c++ -std=c++17 -Wshadow -Wconversion -Wold-style-cast -Werror -fsyntax-only ${header}pp)
endif()

if(PLAIT_BUILD_EXAMPLES)
  add_test(NAME example COMMAND classify)
  set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "The digit is 2, with probability 0.99")
endif()
