astra_library(astra_topologies PUBLIC astra_core PRIVATE Boost::headers)
