# What the zip holds, which scripts/windows.sh makes. The modules lie beside the program.
install(TARGETS hmax_program hmax_opencv_module hmax_video_module DESTINATION bin)
install(DIRECTORY configs data/samples data/tutorial matlab DESTINATION share/hmax)
install(FILES README.md CHANGELOG.md CITATION.cff LICENSE DESTINATION .)
install(DIRECTORY docs DESTINATION .)
