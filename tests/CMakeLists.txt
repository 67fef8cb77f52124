find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
find_package(rapidcheck REQUIRED)

# The tree's place is in one small file, so that a compiler cache serves the rest wherever it lies.
add_library(test_support STATIC support/source_tree.cpp)
target_compile_definitions(test_support PRIVATE ASTRA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One test program for each folder. Test code is not optimised: it spends its time in the libraries.
foreach(folder astra_core backends topologies workloads collectives simulation search validation tools)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  string(REGEX REPLACE "^astra_" "" name ${folder})
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE astra_${name} test_support GTest::gmock_main rapidcheck)
  target_compile_options(${name}_tests PRIVATE -O0 -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1 --gtest_filter=-Manual*)
  list(APPEND unit_tests ${name})
endforeach()
# The manual's commands take longest, so they run beside the other tests, and start first.
add_test(NAME manual COMMAND tools_tests --gtest_brief=1 --gtest_filter=Manual*)
set_tests_properties(manual tools PROPERTIES COST 1000)
# GCC 12's sanitizer guesses where a loaded solver's thread-local data lies, and its search for
# leaks crashes when the guess is wrong. Without the guess it still finds leaks.
set_tests_properties(${unit_tests} manual PROPERTIES TIMEOUT 1800
                     ENVIRONMENT "RC_PARAMS=seed=1;ASAN_OPTIONS=intercept_tls_get_addr=0")

add_test(NAME browser COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/browser/report_test $<TARGET_FILE:astra>)
set_tests_properties(browser PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)

add_test(NAME python_example COMMAND ${PROJECT_SOURCE_DIR}/examples/from_python.py)
set_tests_properties(python_example PROPERTIES PASS_REGULAR_EXPRESSION "NPUs: 1,[0-9,]+ tokens/s"
                     ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR})

# An empty file plays the part of a library that cannot be loaded.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/no_ipopt/libipopt.so.1 "")
add_test(NAME without_ipopt WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/examples
         COMMAND astra optimize bandwidth --workload mlp.txt --cluster cluster.yml)
set_tests_properties(without_ipopt PROPERTIES PASS_REGULAR_EXPRESSION "Ipopt cannot be loaded.*apt install"
                     ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/no_ipopt)

file(GLOB sources CONFIGURE_DEPENDS benchmarks/*.cpp)
add_executable(benchmarks ${sources})
target_link_libraries(benchmarks PRIVATE astra_search benchmark::benchmark_main)

# Only Clang links the fuzzer, but every build compiles and lints its targets.
add_library(fuzz_targets OBJECT fuzz/fuzz_readers.cpp)
target_link_libraries(fuzz_targets PRIVATE astra_search astra_validation)
target_compile_options(fuzz_targets PRIVATE -O0)
