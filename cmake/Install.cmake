# cmake --install, and cpack for a .deb. Nothing installed refers to its own location.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Libraries outside the system's folders, as in a conda environment, are found where they were.
set_target_properties(hmax_program hmax_api hmax_opencv_module hmax_video_module PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON)
set(module_folder ${CMAKE_INSTALL_LIBDIR}/hmax)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET hmax_program APPEND PROPERTY INSTALL_RPATH ${HMAX_ORIGIN}/${to_libraries}/hmax)
install(TARGETS hmax_program)
install(TARGETS hmax_opencv_module hmax_video_module DESTINATION ${module_folder})
install(TARGETS hmax_api EXPORT hmax)
install(DIRECTORY include/hmax TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hmax)
install(EXPORT hmax NAMESPACE hmax:: FILE hmaxConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(hmaxConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/hmaxConfigVersion.cmake DESTINATION ${package_folder})

# Presets and dictionaries are compiled in; these copies are for reading and adapting.
set(shared_folder ${CMAKE_INSTALL_DATADIR}/hmax)
install(DIRECTORY configs data/dictionaries data/samples data/tutorial matlab scripts/slurm
  DESTINATION ${shared_folder} USE_SOURCE_PERMISSIONS)
install(FILES scripts/completion.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME hmax)
install(FILES README.md CHANGELOG.md CITATION.cff LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hmax authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "The hmax program and its C++ library compute the features of the published\nHMAX models on CPUs and NVIDIA GPUs.")
include(CPack)
