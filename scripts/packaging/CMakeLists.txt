# What scripts/package ships. docs/guide/install.md gives the reasons.

# Gives a program or library its own C++ runtime, which needs no more than glibc 2.34. Hide it with a version script.
add_library(allocsim_static_runtime INTERFACE)
target_sources(allocsim_static_runtime INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/old_glibc.c")
target_link_options(allocsim_static_runtime INTERFACE -static-libstdc++ -static-libgcc)

find_program(ALLOCSIM_PYTHON python3)
find_library(ALLOCSIM_STATIC_ZLIB libz.a)
find_library(ALLOCSIM_STATIC_DEFLATE libdeflate.a)
find_library(ALLOCSIM_STATIC_ZSTD libzstd.a)
get_target_property(simdjson_type simdjson::simdjson TYPE)
if(ALLOCSIM_SANITIZE OR NOT (ALLOCSIM_PYTHON AND ALLOCSIM_STATIC_ZLIB AND ALLOCSIM_STATIC_ZSTD AND ALLOCSIM_STATIC_DEFLATE
        AND fmt_VERSION MATCHES "^9[.]" AND simdjson_type STREQUAL "SHARED_LIBRARY"))
    return()
endif()

set(portable "${PROJECT_BINARY_DIR}/portable")
get_target_property(configurations simdjson::simdjson IMPORTED_CONFIGURATIONS)
list(GET configurations 0 configuration)
get_target_property(soname simdjson::simdjson IMPORTED_SONAME_${configuration})
set(simdjson_copy "${portable}/lib/allocsim/${soname}")
set(aliases "${portable}/aliases.ld")
file(MAKE_DIRECTORY "${portable}/lib/allocsim")
add_custom_command(OUTPUT "${simdjson_copy}" "${aliases}"
    COMMAND "${ALLOCSIM_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/detach_runtime.py"
        "$<TARGET_FILE:simdjson::simdjson>" "${simdjson_copy}" "${aliases}"
    DEPENDS detach_runtime.py "$<TARGET_FILE:simdjson::simdjson>" VERBATIM)
add_library(detached_simdjson SHARED IMPORTED)
set_target_properties(detached_simdjson PROPERTIES IMPORTED_LOCATION "${simdjson_copy}" IMPORTED_SONAME "${soname}")

# The program's own objects, linked a second time. What comes first leaves the machine's shared libraries unneeded.
add_executable(allocsim_portable EXCLUDE_FROM_ALL $<TARGET_OBJECTS:allocsim> static_fmt.cpp unwind_resume.c
    "${aliases}")
add_dependencies(allocsim_portable allocsim)
target_link_libraries(allocsim_portable PRIVATE allocsim_static_runtime detached_simdjson
    "$<LINK_LIBRARY:WHOLE_ARCHIVE,${ALLOCSIM_STATIC_ZLIB},${ALLOCSIM_STATIC_ZSTD},${ALLOCSIM_STATIC_DEFLATE}>"
    $<TARGET_PROPERTY:allocsim,LINK_LIBRARIES>)
# The aliases go before the objects, whose weak references would otherwise keep symbols in their archive.
target_link_options(allocsim_portable PRIVATE "${aliases}" LINKER:--as-needed,--export-dynamic,--gc-sections,--enable-new-dtags)
set_target_properties(allocsim_portable PROPERTIES OUTPUT_NAME allocsim RUNTIME_OUTPUT_DIRECTORY "${portable}/bin"
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib/allocsim")

install(TARGETS allocsim_portable DESTINATION bin COMPONENT portable EXCLUDE_FROM_ALL)
install(FILES "${simdjson_copy}" DESTINATION lib/allocsim COMPONENT portable EXCLUDE_FROM_ALL)
