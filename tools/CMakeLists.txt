astra_library(astra_tools PUBLIC astra_simulation
              PRIVATE Boost::program_options nlohmann_json::nlohmann_json)
target_compile_definitions(astra_tools PRIVATE ASTRA_VERSION="${PROJECT_VERSION}")

add_executable(astra main.cpp)
target_link_libraries(astra PRIVATE astra_tools)
