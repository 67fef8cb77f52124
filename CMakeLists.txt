cmake_minimum_required(VERSION 3.25)
project(astra VERSION 0.1.0 DESCRIPTION "A simulator of distributed training" LANGUAGES CXX)

option(ASTRA_TESTS "Build the tests and microbenchmarks" OFF)
option(ASTRA_FUZZ "Build the fuzzer, which needs the \"fuzz\" preset" OFF)
option(ASTRA_PYTHON "Build the Python package in place of the Debian one, as pip does" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Fused multiply-adds would make results differ between processors.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers
                    -ffp-contract=off)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

# Static libraries make the program start sooner, but a Python module cannot link them.
if(ASTRA_PYTHON)
  # These matter only on Windows, and without them a compiler cache serves both builds.
  add_compile_options(-UBOOST_PROGRAM_OPTIONS_DYN_LINK -UBOOST_GRAPH_DYN_LINK -UBOOST_REGEX_DYN_LINK)
else()
  set(Boost_USE_STATIC_LIBS ON)
endif()
find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)
find_package(pugixml REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
# Only its headers are used, so that the program has one library fewer to load.
find_path(ASTRA_TOML_HEADERS toml++/toml.h REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

# A library of every source file in the calling folder and below it.
function(astra_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} ${ARGN})
endfunction()

# Builds a folder's YAML files into a library, as `std::span<const Preset> <function>()` in the
# library's namespace. A fourth argument names another extension than "yml".
function(astra_presets library function folder)
  set(extension yml ${ARGN})
  list(GET extension -1 extension)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.${extension})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  string(REPLACE astra_ "" space ${library})
  set(rows "")
  foreach(path ${files})
    cmake_path(GET path STEM LAST_ONLY name)
    file(READ ${path} text)
    string(APPEND rows "{\"${name}\", R\"yaml(${text})yaml\"sv},\n")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/astra_core/preset.cpp.in ${function}.cpp @ONLY)
  target_sources(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()

foreach(folder astra_core backends topologies workloads collectives simulation search validation tools)
  add_subdirectory(${folder})
endforeach()

# A run spends little of its time in these two, and the first build is much shorter for it.
foreach(library astra_validation astra_tools)
  target_compile_options(${library} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

if(ASTRA_PYTHON)
  add_subdirectory(python)
else()
  include(tools/package/install.cmake)
endif()

if(ASTRA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(ASTRA_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
