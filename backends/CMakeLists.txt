astra_library(astra_backends PUBLIC astra_core)
