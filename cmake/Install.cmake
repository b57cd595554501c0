# Installs the library, its headers and the package that find_package(bwca) loads.

include(CMakePackageConfigHelpers)

set(package_destination ${CMAKE_INSTALL_LIBDIR}/cmake/bwca)

install(TARGETS bwca EXPORT bwcaTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cpp/include/bwca TYPE INCLUDE)
install(EXPORT bwcaTargets NAMESPACE bwca:: DESTINATION ${package_destination})

# A shared bwca has already linked Highway, which is private to it.
if(BUILD_SHARED_LIBS)
  list(REMOVE_ITEM BWCA_FOUND_PACKAGES hwy)
endif()
set(BWCA_FIND_DEPENDENCIES "")
foreach(package IN LISTS BWCA_FOUND_PACKAGES)
  string(APPEND BWCA_FIND_DEPENDENCIES
    "find_dependency(${package} CONFIG HINTS \"${${package}_DIR}\")\n")
endforeach()

configure_file(cmake/bwcaConfig.cmake.in bwcaConfig.cmake @ONLY)
write_basic_package_version_file(bwcaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/bwcaConfig.cmake ${PROJECT_BINARY_DIR}/bwcaConfigVersion.cmake
  DESTINATION ${package_destination})
