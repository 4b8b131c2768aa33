hmax_test(api SOURCES api_test.cpp colour_test.cpp range_test.cpp LIBRARIES hmax::hmax)

# The tests build the example against an installed copy. This target is only for the linter.
add_executable(api_example EXCLUDE_FROM_ALL example/example.cpp)
target_link_libraries(api_example PRIVATE hmax::hmax)
