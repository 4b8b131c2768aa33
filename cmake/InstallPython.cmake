# What pip installs. The program and the modules lie in the package, and the hmax on the path is a
# script that starts that program.
set(targets hmax_python hmax_program hmax_opencv_module hmax_video_module)
set_target_properties(${targets} PROPERTIES INSTALL_RPATH ${HMAX_ORIGIN}
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${targets} DESTINATION hmax)
install(DIRECTORY data/samples data/tutorial scripts/slurm DESTINATION hmax USE_SOURCE_PERMISSIONS)
install(DIRECTORY matlab DESTINATION ${SKBUILD_DATA_DIR}/share/hmax)
install(PROGRAMS src/python/launcher.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME hmax)
