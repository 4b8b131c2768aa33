find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_folder})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(hmax_python STABLE_ABI NB_DOMAIN hmax NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(hmax_python PRIVATE hmax_jobs)
# Nothing may meet a namesake in another extension, such as PyTorch's CUDA runtime.
target_link_options(hmax_python PRIVATE
  "$<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>"
  "$<$<PLATFORM_ID:Darwin>:LINKER:-exported_symbol,_PyInit__native>")

# PYTHONPATH=build/python gives the package without installing it.
set(package ${PROJECT_BINARY_DIR}/python/hmax)
set_target_properties(hmax_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB python_files CONFIGURE_DEPENDS hmax/*.py hmax/*.pyi hmax/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS python_files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/data/tutorial ${package}/tutorial SYMBOLIC)
