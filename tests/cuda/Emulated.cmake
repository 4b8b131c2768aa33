# The back end's own sources, compiled for the CPU with sanitizers and linked to the emulator.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
set(back_end ${PROJECT_SOURCE_DIR}/src/cuda)

file(GLOB sources CONFIGURE_DEPENDS emulator/*.cpp)
add_library(hmax_emulator STATIC ${sources})
target_include_directories(hmax_emulator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(hmax_emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(hmax_emulator PUBLIC hmax_plan Threads::Threads PRIVATE Boost::context)
target_link_options(hmax_emulator INTERFACE ${sanitizers})

function(emulate target)
  add_library(${target} OBJECT ${ARGN})
  target_link_libraries(${target} PUBLIC hmax_emulator)
  target_compile_options(${target} PRIVATE ${sanitizers} -g1 -fno-strict-aliasing)
  list(FILTER ARGN INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS
    "-xc++;-O3;-Wno-unknown-pragmas;-include;${CMAKE_CURRENT_SOURCE_DIR}/emulator/device.h")
endfunction()

# Everything but the screen, which is built once as it is and once with faults.
file(GLOB sources CONFIGURE_DEPENDS ${back_end}/*.cpp ${back_end}/kernels/*.cu)
set(screen ${back_end}/kernels/screen.cu)
list(REMOVE_ITEM sources ${screen})
emulate(hmax_emulated ${sources})
emulate(hmax_emulated_screen ${screen})
file(GLOB host_sources ${back_end}/*.cpp)
set_source_files_properties(${host_sources} PROPERTIES COMPILE_OPTIONS -O0)

add_library(hmax_margin_suite OBJECT margin_test.cpp)
target_link_libraries(hmax_margin_suite PUBLIC hmax_test_main hmax_emulator)
hmax_test(cuda_emulated SOURCES card_test.cpp fragment_test.cpp
  LIBRARIES ${suites} hmax_margin_suite hmax_emulated hmax_emulated_screen)

# The whole program, for tests/cli. These objects leave nothing to take from the real hmax_cuda.
if(TARGET hmax_program)
  find_package(CLI11 REQUIRED)
  get_target_property(program_libraries hmax_program LINK_LIBRARIES)
  add_executable(hmax_on_emulator fault_from_environment.cpp $<TARGET_OBJECTS:hmax_program>)
  target_link_libraries(hmax_on_emulator PRIVATE
    hmax_emulated hmax_emulated_screen ${program_libraries})
  set_target_properties(hmax_on_emulator PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(tests hmax_on_emulator)
endif()

# plant(NAME SYMPTOM OLD NEW) puts NEW for OLD in a copy of the screen, and adds a test that passes
# only if turning that fault on makes the emulated run print SYMPTOM.
file(READ ${screen} faulty)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${screen})
function(plant name symptom old new)
  string(FIND "${faulty}" "${old}" found)
  if(found EQUAL -1)
    message(FATAL_ERROR "screen.cu no longer has the place for the planted fault ${name}: ${old}")
  endif()
  string(REPLACE "FAULT" "planted(\"${name}\")" new "${new}")
  string(REPLACE "${old}" "${new}" faulty "${faulty}")
  set(faulty "${faulty}" PARENT_SCOPE)
  # Through a shell, since CTest counts a signal as failure whatever was printed.
  add_test(NAME cuda_catches_${name} COMMAND sh -c "\"$0\"; true" $<TARGET_FILE:test_cuda_without_faults>)
  set_tests_properties(cuda_catches_${name} PROPERTIES
    ENVIRONMENT HMAX_FAULT=${name} PASS_REGULAR_EXPRESSION "${symptom}")
endfunction()

set(wrong_result "CHECK\\( error <= kSmoothScene \\) is NOT correct")
plant(missing_first_barrier ${wrong_result}
  "__syncthreads();\n  for (int panel" "if (!FAULT) __syncthreads();\n  for (int panel")
plant(missing_loop_barrier ${wrong_result}
  "__syncthreads();  // One brick" "if (!FAULT) __syncthreads();  // One brick")
plant(shared_overrun "AddressSanitizer: heap-buffer-overflow"
  "brick[i * kThreads + threadIdx.x]" "brick[i * kThreads + threadIdx.x + FAULT]")
plant(global_overrun "AddressSanitizer: (SEGV|use-after-poison)"
  "fragments_[i * kThreads]" "fragments_[i * kThreads + FAULT]")
plant(misaligned_load "misaligned address" "(tile_biases) +" "(tile_biases + FAULT) +")
plant(partial_shuffle "only some lanes"
  "best = std::fmax(best, __shfl_xor_sync(~0U, best, 2))"
  "if (!FAULT || own_lane() > 0) best = std::fmax(best, __shfl_xor_sync(~0U, best, 2))")
plant(no_margin "CHECK\\( screened.row" "const float cutoff =" "const float cutoff = FAULT ? best :")

set(faulty_screen ${CMAKE_CURRENT_BINARY_DIR}/faulty_screen.cu)
file(CONFIGURE OUTPUT ${faulty_screen} CONTENT "bool planted(const char* fault);\n${faulty}" @ONLY)
emulate(hmax_faulty_screen ${faulty_screen})
set_target_properties(hmax_faulty_screen PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
hmax_test(cuda_without_faults SOURCES planted_fault_test.cpp
  LIBRARIES hmax_cuda_scene hmax_margin_suite hmax_emulated hmax_faulty_screen)
