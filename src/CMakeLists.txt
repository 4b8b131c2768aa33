set(folders core model plan reference cpu cuda)
if(NOT HMAX_BACKENDS_ONLY)
  list(APPEND folders system opencv arrays image sources formats engine learn detect analysis
    draw jobs api cli)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
