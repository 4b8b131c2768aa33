# Sets `result` to the first host compiler with which `nvcc` compiles C++20. If there is none it
# says why, and leaves `result` empty. Further arguments are the compilers to try.
function(find_cuda_host_compiler result nvcc folder)
  set(probe ${folder}/nvcc_probe.cu)
  file(WRITE ${probe} "#include <span>\nstatic_assert(__cplusplus >= 202002L);\n")
  set(${result} "" PARENT_SCOPE)
  foreach(name IN LISTS ARGN)
    unset(compiler)
    find_program(compiler ${name} NO_CACHE)
    if(NOT compiler)
      continue()
    endif()
    execute_process(
      COMMAND ${nvcc} -std=c++20 -ccbin ${compiler} -arch=sm_75 -c ${probe} -o ${probe}.o
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE complaint)
    if(NOT failed)
      set(${result} ${compiler} PARENT_SCOPE)
      return()
    endif()
    if(NOT DEFINED first_complaint)
      string(REGEX MATCH "[^\n]*(error|fatal)[^\n]*" first_complaint "${complaint}")
    endif()
  endforeach()

  if(first_complaint MATCHES "unsupported (GNU|clang) version")
    set(remedy "It needs an older compiler: install one, such as g++-12, or name it in CUDAHOSTCXX.")
  elseif(first_complaint MATCHES "c\\+\\+20")
    set(remedy "C++20 takes CUDA 12 or later.")
  endif()
  message(STATUS "${nvcc} does not work, so the build is for the CPU only. ${remedy} "
                 "It said: ${first_complaint}")
endfunction()
