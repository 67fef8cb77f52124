astra_library(astra_validation PUBLIC astra_simulation PRIVATE Boost::headers Eigen3::Eigen)
astra_presets(astra_validation measured_tables ${CMAKE_CURRENT_SOURCE_DIR}/tables csv)
astra_presets(astra_validation storage_constants ${CMAKE_CURRENT_SOURCE_DIR}/storage)
