astra_library(astra_collectives PUBLIC astra_topologies astra_workloads PRIVATE Boost::headers pugixml::pugixml)
