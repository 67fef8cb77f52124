astra_library(astra_simulation PUBLIC astra_backends astra_collectives)
astra_presets(astra_simulation cluster_presets ${CMAKE_CURRENT_SOURCE_DIR}/settings/presets/clusters)
astra_presets(astra_simulation npu_presets ${CMAKE_CURRENT_SOURCE_DIR}/settings/presets/npus)
