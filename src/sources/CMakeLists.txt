find_package(ZLIB REQUIRED)
pkg_check_modules(archives REQUIRED IMPORTED_TARGET libzip>=1.6)
find_package(LibArchive REQUIRED)

hmax_module(sources hmax_tables hmax_arrays hmax_video)
target_link_libraries(hmax_sources PRIVATE LibArchive::LibArchive PkgConfig::archives ZLIB::ZLIB)
