# The back end's own sources, compiled for the CPU with sanitizers and linked to the emulator.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
set(back_end ${PROJECT_SOURCE_DIR}/src/cuda)

file(GLOB sources CONFIGURE_DEPENDS emulator/*.cpp)
add_library(hmax_emulator STATIC ${sources})
target_include_directories(hmax_emulator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(hmax_emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(hmax_emulator PUBLIC hmax_plan Threads::Threads PRIVATE Boost::context)

# emulate(TARGET OPTIONS SOURCE...)
function(emulate target options)
  add_library(${target} OBJECT ${ARGN})
  target_link_libraries(${target} PUBLIC hmax_emulator)
  if(options MATCHES sanitize)
    target_link_options(${target} INTERFACE ${sanitizers})
  endif()
  target_compile_options(${target} PRIVATE ${options} -g1 -fno-strict-aliasing)
  list(FILTER ARGN INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS
    "-xc++;-O3;-Wno-unknown-pragmas;-include;${CMAKE_CURRENT_SOURCE_DIR}/emulator/device.h")
endfunction()

file(GLOB host_sources CONFIGURE_DEPENDS ${back_end}/*.cpp ${back_end}/search/*.cpp)
emulate(hmax_emulated_host "${sanitizers};-O0" ${host_sources})

# The kernels are built twice. This build has the sanitizers, and rounds every product.
file(GLOB kernels CONFIGURE_DEPENDS ${back_end}/*/*.cu)
set(checked ${sanitizers} -ffp-contract=off)
emulate(hmax_checked_kernels "${checked}" ${kernels})
set(checked_card hmax_emulated_host hmax_checked_kernels)

# This one fuses multiplications with additions wherever it can, as nvcc does. Sanitizers would
# stand in the way of that, and without them it is fast enough for photographs.
include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"fma\"); }" HMAX_HOST_HAS_FMA3)
if(HMAX_HOST_HAS_FMA3 OR CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  emulate(hmax_fused_kernels "-ffp-contract=fast;$<$<BOOL:${HMAX_HOST_HAS_FMA3}>:-mfma>" ${kernels})
  set_target_properties(hmax_fused_kernels PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  set(fused_card hmax_emulated_host hmax_fused_kernels)
endif()

add_library(hmax_margin_suite OBJECT margin_test.cpp)
target_link_libraries(hmax_margin_suite PUBLIC hmax_test_main hmax_emulator)
hmax_test(cuda_emulated SOURCES card_test.cpp fragment_test.cpp
  LIBRARIES ${suites} hmax_margin_suite ${checked_card} OPTIONS --test-suite-exclude=large)
if(fused_card)
  hmax_test(cuda_fused LIBRARIES ${suites} hmax_margin_suite ${fused_card})
else()
  skipped_test(cuda_fused "this processor has no fused multiply-add")
endif()

# whole_program(NAME CARD...) links the program to an emulated card, for tests/cli. The card's
# objects leave nothing to take from the real hmax_cuda.
function(whole_program name)
  get_target_property(libraries hmax_program LINK_LIBRARIES)
  add_executable(${name} settings_from_environment.cpp $<TARGET_OBJECTS:hmax_program>)
  target_link_libraries(${name} PRIVATE ${ARGN} ${libraries})
  # AddressSanitizer's dlopen heeds only the older kind of run path.
  target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(tests ${name})
endfunction()

if(TARGET hmax_program)
  find_package(CLI11 REQUIRED)
  whole_program(hmax_on_emulator ${checked_card})
  if(fused_card)
    whole_program(hmax_on_fused_emulator ${fused_card})
    hmax_test(cuda_presets SOURCES presets_test.cpp
      LIBRARIES hmax_cuda_scene ${fused_card} hmax_engine hmax_model_files)
    # Its host code is that of the real hmax_cuda, which is optimised.
    add_executable(host_bench EXCLUDE_FROM_ALL host_bench.cpp)
    target_link_libraries(host_bench PRIVATE hmax_fused_kernels hmax_emulator hmax_jobs)
    set_target_properties(host_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  endif()
endif()

emulate(hmax_faulty_kernels "${checked}" planted_faults.cu)
add_executable(planted_faults)
target_link_libraries(planted_faults PRIVATE hmax_faulty_kernels ${checked_card})
add_dependencies(tests planted_faults)

# catches(FAULT SYMPTOM) adds a test that passes only if that kernel's fault prints SYMPTOM.
function(catches fault symptom)
  # Through a shell, since CTest counts a signal as failure whatever was printed.
  add_test(NAME cuda_catches_${fault}
    COMMAND sh -c "\"$0\" ${fault}; true" $<TARGET_FILE:planted_faults>)
  set_tests_properties(cuda_catches_${fault} PROPERTIES
    PASS_REGULAR_EXPRESSION "The sound kernel ran.*${symptom}")
endfunction()

catches(shared_overrun "AddressSanitizer: heap-buffer-overflow")
catches(global_overrun "AddressSanitizer: (SEGV|use-after-poison)")
catches(misaligned_load "misaligned address")
catches(partial_shuffle "only some lanes")
catches(partial_barrier "only some threads")
