# Stand-ins for the vendors' libraries, each built where its real headers are found. README.md describes them.
find_path(ALLOCSIM_CUDA_INCLUDE cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include)
find_path(ALLOCSIM_CUPTI_INCLUDE generated_cuda_meta.h
    HINTS "${ALLOCSIM_CUDA_INCLUDE}" "${ALLOCSIM_CUDA_INCLUDE}/../extras/CUPTI/include")
find_path(ALLOCSIM_HIP_INCLUDE hip/hip_runtime_api.h PATHS /opt/rocm/include)

# Like the real libraries they are not instrumented, so any program can load them.
add_compile_options(-fno-sanitize=all -O1)
add_link_options(-fno-sanitize=all)
include_directories("${PROJECT_SOURCE_DIR}")

file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
add_library(stand_in_core OBJECT EXCLUDE_FROM_ALL ${core_sources})
set_target_properties(stand_in_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
compile_as_one(stand_in_core)

# Builds the sources in `folder` as stand_in_<folder>, the file stand_ins/<vendor>/lib<name>.so.<version>.
function(add_stand_in folder vendor name version exports)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    set(target stand_in_${folder})
    add_library(${target} SHARED ${sources})
    compile_as_one(${target})
    target_include_directories(${target} SYSTEM PUBLIC ${ARGN})
    # A call that the vendor does not declare is an error, as one with another prototype is.
    target_compile_options(${target} PRIVATE
        -Werror=$<IF:$<CXX_COMPILER_ID:GNU>,missing-declarations,missing-prototypes>)
    target_link_options(${target} PRIVATE
        "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports},-z,nodelete,-z,defs")
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version}
        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand_ins/${vendor}")
endfunction()

# The first number that `header` defines `macro` as.
function(read_version result header macro)
    set(line "")
    if(EXISTS "${header}")
        file(STRINGS "${header}" line REGEX "^#define ${macro} +[0-9]+" LIMIT_COUNT 1)
    endif()
    string(REGEX MATCH "[0-9]+" number "${line}")
    set(${result} "${number}" PARENT_SCOPE)
endfunction()

read_version(cuda_version "${ALLOCSIM_CUDA_INCLUDE}/cuda.h" CUDA_VERSION)
if(cuda_version MATCHES "^13...$" AND ALLOCSIM_CUPTI_INCLUDE)
    add_stand_in(cuda cuda cuda 1 exports.map "${ALLOCSIM_CUDA_INCLUDE}" "${ALLOCSIM_CUPTI_INCLUDE}")
    target_link_libraries(stand_in_cuda PRIVATE stand_in_core Threads::Threads ${CMAKE_DL_LIBS})
    add_stand_in(cupti cuda cupti 13 cupti/exports.map "${ALLOCSIM_CUDA_INCLUDE}" "${ALLOCSIM_CUPTI_INCLUDE}")
    target_link_libraries(stand_in_cupti PRIVATE stand_in_cuda)

    add_executable(stand_in_client client/client.cpp)
    target_link_libraries(stand_in_client PRIVATE stand_in_cuda stand_in_cupti Threads::Threads)
    set_target_properties(stand_in_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand_ins/cuda")
endif()

read_version(hip_version "${ALLOCSIM_HIP_INCLUDE}/hip/hip_version.h" HIP_VERSION_MAJOR)
if(hip_version STREQUAL "5")
    add_stand_in(hip hip amdhip64 5 exports.map "${ALLOCSIM_HIP_INCLUDE}")
    target_link_libraries(stand_in_hip PRIVATE stand_in_core Threads::Threads)
endif()

foreach(target stand_in_cuda stand_in_cupti stand_in_client stand_in_hip)
    if(TARGET ${target} AND TARGET allocsim_tests)
        add_dependencies(allocsim_tests ${target})
    endif()
endforeach()
