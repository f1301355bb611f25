# Programs for the recorders to record, on the stand-in drivers. A sanitizer's runtime would not let the loader's order
# be what it is for users, so they have none.
add_compile_options(-fno-sanitize=all -O0)
add_link_options(-fno-sanitize=all)
include_directories("${PROJECT_SOURCE_DIR}")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(recorded_script OBJECT EXCLUDE_FROM_ALL script.cpp)
set(programs "")
foreach(vendor cuda hip)
    if(TARGET stand_in_${vendor} AND TARGET allocsim_record_${vendor})
        file(GLOB sources CONFIGURE_DEPENDS ${vendor}/*.cpp)
        add_library(${vendor}_verbs OBJECT ${sources})
        target_link_libraries(${vendor}_verbs PUBLIC stand_in_${vendor} Threads::Threads)
        add_executable(${vendor}_script)
        target_link_libraries(${vendor}_script PRIVATE recorded_script ${vendor}_verbs)
        list(APPEND programs ${vendor}_script)
    endif()
endforeach()

if(TARGET hip_script)
    add_library(hip_script_module MODULE)
    target_link_libraries(hip_script_module PRIVATE recorded_script hip_verbs)
    list(APPEND programs hip_script_module)
endif()

foreach(program IN LISTS programs)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/recorded"
        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/recorded")
    add_dependencies(allocsim_tests ${program})
endforeach()
