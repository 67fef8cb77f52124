astra_library(astra_search PUBLIC astra_simulation PRIVATE Boost::headers Eigen3::Eigen ${CMAKE_DL_LIBS})
