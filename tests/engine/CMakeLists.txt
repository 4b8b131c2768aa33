hmax_test(engine SOURCES engine_test.cpp intake_test.cpp self_check_test.cpp several_cards_test.cpp
  LIBRARIES hmax_engine hmax_model_files hmax_test_harness)
