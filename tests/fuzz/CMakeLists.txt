# The compiler instruments the libraries through the flags of the "fuzz" preset.
add_executable(fuzz_readers fuzz_readers.cpp)
target_link_libraries(fuzz_readers PRIVATE astra_search astra_validation)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
