# How every file is compiled.

find_program(ALLOCSIM_CCACHE ccache)
if(ALLOCSIM_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # Without this sloppiness ccache does not cache what uses a precompiled header. Its depend mode spares a miss
    # the separate run of the preprocessor.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros "${ALLOCSIM_CCACHE}")
    # Clang would refuse a cached one in any later checkout.
    add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang,AppleClang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion
    $<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast>)
# A fused multiply-add rounds differently, so results would depend on the processor.
add_compile_options(-ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Collecting garbage takes a tenth of a large unit's time. This is in KiB.
    add_compile_options(--param=ggc-min-heapsize=1000000)
endif()
if(ALLOCSIM_WERROR)
    add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 warns falsely about ordinary std::string concatenation (its bug 105329).
    add_compile_options(-Wno-restrict)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # GCC 12's library calls its own deprecated functions, and Clang blames us. GCC's builds keep the warning.
    add_compile_options(-Wno-deprecated-declarations)
endif()
if(ALLOCSIM_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=address,undefined)
endif()

# Most of a file's cost is in templates that its neighbours instantiate too. Names must then differ across the target.
function(compile_as_one target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${ALLOCSIM_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# The target `name` precompiles these headers for those that name it in target_precompile_headers(REUSE_FROM).
function(add_precompiled_headers name)
    set(source "${PROJECT_BINARY_DIR}/generated/${name}.cpp")
    file(CONFIGURE OUTPUT "${source}" CONTENT "")
    add_library(${name} OBJECT "${source}")
    target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()
