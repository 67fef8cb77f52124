astra_library(astra_collectives PUBLIC astra_topologies astra_workloads PRIVATE Boost::headers pugixml::pugixml)
astra_presets(astra_collectives nccl_tables ${CMAKE_CURRENT_SOURCE_DIR}/nccl csv)
