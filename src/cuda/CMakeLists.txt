if(NOT HMAX_HAVE_CUDA)
  add_library(hmax_cuda STATIC absent/absent.cpp)
  target_link_libraries(hmax_cuda PUBLIC hmax_options hmax_plan)
  return()
endif()

option(HMAX_CUDA_ALLOW_SPILLS "Build even if this nvcc spills a kernel's registers" OFF)

hmax_module(cuda hmax_plan)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
target_sources(hmax_cuda PRIVATE ${kernels})
target_link_libraries(hmax_cuda PRIVATE CUDA::cudart_static)

set(flags -Xptxas=-warn-spills)
if(NOT HMAX_CUDA_ALLOW_SPILLS)
  list(APPEND flags -Xptxas=-Werror)
endif()
if(HMAX_WERROR)
  list(APPEND flags -Werror=all-warnings)
endif()
target_compile_options(hmax_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
# The margin allows for the hardware's square root, which has no branch.
set_source_files_properties(kernels/screen.cu PROPERTIES COMPILE_OPTIONS --prec-sqrt=false)
