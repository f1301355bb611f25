# Only Debian's own Python sees Debian's Dask.
find_program(ALLOCSIM_DASK_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME "shards run on a Dask cluster"
    COMMAND "${ALLOCSIM_DASK_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/dask_test.py" $<TARGET_FILE:allocsim>)
set_tests_properties("shards run on a Dask cluster" PROPERTIES SKIP_RETURN_CODE 77)
