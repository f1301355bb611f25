add_test(NAME "the Python package" COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run")
set_tests_properties("the Python package" PROPERTIES ENVIRONMENT "ALLOCSIM_PROGRAM=$<TARGET_FILE:allocsim>" COST 2)
