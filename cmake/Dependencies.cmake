find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

find_package(Eigen3 CONFIG REQUIRED)
set(BWCA_EIGEN_TARGET Eigen3::Eigen)

find_package(hwy CONFIG REQUIRED)
set(BWCA_HIGHWAY_TARGET hwy::hwy)

find_path(BWCA_LEMON_INCLUDE_DIRS lemon/network_simplex.h REQUIRED)

if(BWCA_TESTS)
  find_package(doctest CONFIG REQUIRED)
endif()
