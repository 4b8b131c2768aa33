# Generates the definitions of builtin.h. The assembler includes each file, which unlike a C array
# of several megabytes takes no time to compile.
set(code "#include \"model_files/builtin.h\"\n\n#include <vector>\n\n")
set(embedded "")
# Only ELF's assemblers can go back to the section that the compiler was in.
if(APPLE)
  set(enter .const)
  set(leave .text)
elseif(WIN32)
  set(enter ".section .rdata,\"dr\"")
  set(leave .text)
else()
  set(enter ".pushsection .rodata")
  set(leave .popsection)
endif()
foreach(kind models dictionaries)
  if(kind STREQUAL models)
    file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
  else()
    file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/dictionaries/*.npz)
  endif()
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    string(MAKE_C_IDENTIFIER "hmax_${kind}_${name}" symbol)
    file(SHA256 ${file} hash) # Changes the source with the file, for compiler caches.
    string(APPEND code
      "asm(R\"(${enter}\n${symbol}: .incbin \"${file}\" /* ${hash} */\n"
      "${symbol}_end: ${leave})\");\n"
      "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[] asm(\"${symbol}\"),\n"
      "    ${symbol}_end[] asm(\"${symbol}_end\");\n")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
  endforeach()
  string(APPEND code "\nstd::span<const hmax::BuiltinFile> hmax::builtin_${kind}() {\n"
    "  static const std::vector<BuiltinFile> files{\n${entries}  };\n  return files;\n}\n\n")
  list(APPEND embedded ${files})
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded})
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/builtin.cpp CONTENT "${code}" @ONLY)
target_sources(hmax_model_files PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/builtin.cpp)
