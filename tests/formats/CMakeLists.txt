hmax_test(formats SOURCES files_test.cpp hostile_test.cpp parsers.cpp text_test.cpp
  LIBRARIES hmax_formats)
