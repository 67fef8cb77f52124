astra_library(astra_search PUBLIC astra_simulation PRIVATE Boost::headers Eigen3::Eigen pugixml::pugixml ${CMAKE_DL_LIBS})
