hmax_test(image SOURCES damage_test.cpp pixels_test.cpp LIBRARIES hmax_image)
