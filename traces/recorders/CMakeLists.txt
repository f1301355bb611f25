# The recorders run inside other people's processes, so they need nothing but the C library, export nothing but their
# hooks, are never unloaded, and are never built with a sanitizer.
include(GNUInstallDirs)

function(add_recorder api)
    set(name allocsim_record_${api})
    file(GLOB sources CONFIGURE_DEPENDS ${api}/*.cpp)
    add_library(${name} MODULE log_writer.cpp ${sources})
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_compile_options(${name} PRIVATE -fno-exceptions -fno-rtti -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
    target_link_options(${name} PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
        LINKER:--as-needed,--exclude-libs,ALL,-z,defs,-z,nodelete
        "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
    target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden UNITY_BUILD ${ALLOCSIM_UNITY} INSTALL_RPATH ""
        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
    add_dependencies(allocsim ${name})
    # Not CMAKE_INSTALL_LIBDIR, which varies: the program looks in ../lib/allocsim.
    install(TARGETS ${name} LIBRARY DESTINATION lib/allocsim)
endfunction()

add_recorder(hip)

set(toolkits ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda)
find_path(ALLOCSIM_CUPTI_HEADERS cupti_callbacks.h HINTS ${toolkits} PATH_SUFFIXES include extras/CUPTI/include)
find_path(ALLOCSIM_CUDA_HEADERS cuda.h HINTS "${ALLOCSIM_CUPTI_HEADERS}" ${toolkits} PATH_SUFFIXES include)
if(ALLOCSIM_CUPTI_HEADERS AND ALLOCSIM_CUDA_HEADERS)
    file(STRINGS "${ALLOCSIM_CUDA_HEADERS}/cuda.h" is_recent
        REGEX "^#define CUDA_VERSION (1[2-9]|[2-9][0-9])[0-9][0-9][0-9]")
endif()
if(is_recent)
    add_recorder(cuda)
    target_include_directories(allocsim_record_cuda SYSTEM
        PRIVATE "${ALLOCSIM_CUPTI_HEADERS}" "${ALLOCSIM_CUDA_HEADERS}")
else()
    message(STATUS "No CUPTI headers of CUDA 12 or later were found, so `allocsim record` will see only HIP")
endif()
