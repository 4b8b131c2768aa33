hmax_test(extraction SOURCES journal_test.cpp LIBRARIES hmax_extraction)
