astra_library(astra_tools PUBLIC astra_search astra_validation
              PRIVATE Boost::program_options nlohmann_json::nlohmann_json)
target_compile_definitions(astra_tools PRIVATE ASTRA_VERSION="${PROJECT_VERSION}")
astra_presets(astra_tools page_styles ${CMAKE_CURRENT_SOURCE_DIR}/html/assets css)
astra_presets(astra_tools page_scripts ${CMAKE_CURRENT_SOURCE_DIR}/html/assets js)
astra_presets(astra_tools result_note_files ${CMAKE_CURRENT_SOURCE_DIR}/help/results)

add_executable(astra main.cpp)
target_link_libraries(astra PRIVATE astra_tools)
# The sanitizers, and Python, bring an allocator of their own.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT ASTRA_FUZZ AND NOT ASTRA_PYTHON)
  find_package(mimalloc REQUIRED)
  target_link_libraries(astra PRIVATE mimalloc)
  target_compile_definitions(astra PRIVATE ASTRA_MIMALLOC)
endif()
add_custom_command(TARGET astra POST_BUILD
                   COMMAND astra help man | gzip -9n > ${PROJECT_BINARY_DIR}/astra.1.gz
                   COMMAND astra help completion > ${PROJECT_BINARY_DIR}/astra.bash)
