find_program(ALLOCSIM_PYTHON python3 REQUIRED)

function(add_manual_test name script)
    add_test(NAME "${name}" COMMAND "${ALLOCSIM_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
    set_tests_properties("${name}" PROPERTIES ENVIRONMENT "ALLOCSIM=$<TARGET_FILE:allocsim>")
endfunction()

add_manual_test("the manual's commands print what it shows" examples_test.py)
add_manual_test("the manual's links and options exist" references_test.py)
add_manual_test("the manual's workflow serves forks, and stores every push's results" workflow_test.py)
