# Finds the libraries. Those of a conda environment and those of the system are built for different C and C++
# runtimes, so all come from where the compiler does.

set(conda "$ENV{CONDA_PREFIX}")
cmake_path(IS_PREFIX conda "${CMAKE_CXX_COMPILER}" NORMALIZE is_condas_compiler)
if(NOT conda OR NOT is_condas_compiler)
    set(conda "")
endif()
# Remembered, since a build may configure again after the environment was left.
set(ALLOCSIM_CONDA_PREFIX "${conda}" CACHE PATH "The conda environment that has the compiler and the libraries")
if(ALLOCSIM_CONDA_PREFIX)
    list(APPEND CMAKE_PREFIX_PATH "${ALLOCSIM_CONDA_PREFIX}")
    list(APPEND CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local /opt/homebrew)
    # The environment has these only under long names, and the system may have none.
    foreach(tool AR RANLIB STRIP)
        string(TOLOWER ${tool} name)
        execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-prog-name=${name}
            OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
        if(IS_ABSOLUTE "${path}")
            set(CMAKE_${tool} "${path}" CACHE FILEPATH "The compiler's own ${name}" FORCE)
            set(CMAKE_${tool} "${path}")
        endif()
    endforeach()
elseif(DEFINED ENV{CONDA_PREFIX})
    string(FIND "${CMAKE_PREFIX_PATH}:$ENV{CMAKE_PREFIX_PATH}" "$ENV{CONDA_PREFIX}" asked_for_at)
    if(asked_for_at EQUAL -1)
        list(APPEND CMAKE_IGNORE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
    endif()
endif()

# need(FOUND DEBIAN_PACKAGE CONDA_PACKAGE) notes what is missing, so that one error can name it all.
macro(need found debian_name conda_name)
    if(NOT ${found})
        string(APPEND missing_from_debian " ${debian_name}")
        string(APPEND missing_from_conda " ${conda_name}")
    endif()
endmacro()

macro(need_package name debian_name conda_name)
    find_package(${name} QUIET)
    need(${name}_FOUND ${debian_name} ${conda_name})
endmacro()

find_package(Threads REQUIRED)
need_package(BZip2 libbz2-dev bzip2)
need_package(CLI11 libcli11-dev cli11)
need_package(fmt libfmt-dev fmt)
need_package(LibArchive libarchive-dev libarchive)
need_package(LibLZMA liblzma-dev liblzma-devel)
need_package(nlohmann_json nlohmann-json3-dev nlohmann_json)
need_package(rapidcheck librapidcheck-dev rapidcheck)
need_package(simdjson libsimdjson-dev simdjson)
need_package(ZLIB zlib1g-dev zlib)
need_package(zstd libzstd-dev zstd)

# Newer releases need Abseil, which only their own package knows. Debian 12's has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
    find_package(Protobuf MODULE REQUIRED)
endif()

# Debian 12's libdeflate has no CMake package.
find_path(ALLOCSIM_DEFLATE_HEADERS libdeflate.h)
need(ALLOCSIM_DEFLATE_HEADERS libdeflate-dev libdeflate)

# Only their headers are used. conda-forge's utfcpp has no CMake package, and date's brings its time zones along.
find_path(ALLOCSIM_UTFCPP_HEADERS utf8.h)
need(ALLOCSIM_UTFCPP_HEADERS libutfcpp-dev utfcpp)
find_path(ALLOCSIM_DATE_HEADERS date/date.h)
need(ALLOCSIM_DATE_HEADERS libhowardhinnant-date-dev howardhinnant_date)

if(missing_from_debian)
    message(FATAL_ERROR "allocsim needs these C++ libraries, which were not found:${missing_from_conda}\n"
        "On Debian or Ubuntu:\n  sudo apt-get install${missing_from_debian}\n"
        "Without root, take the compiler and every library from conda-forge, by allocsim's environment.yml:\n"
        "  micromamba create -f environment.yml && micromamba activate allocsim\n"
        "allocsim's wheel and its archive need none of them; see docs/guide/install.md.")
endif()

include_directories(SYSTEM "${ALLOCSIM_UTFCPP_HEADERS}" "${ALLOCSIM_DATE_HEADERS}")
find_library(ALLOCSIM_DEFLATE deflate REQUIRED)
add_library(deflate UNKNOWN IMPORTED)
set_target_properties(deflate PROPERTIES IMPORTED_LOCATION "${ALLOCSIM_DEFLATE}"
    INTERFACE_INCLUDE_DIRECTORIES "${ALLOCSIM_DEFLATE_HEADERS}")

# The shared libarchive loads 35 MB of XML and Unicode libraries, which zip and tar do not need. The static one needs
# only the compressors, and its packager's choice of cipher.
find_library(ALLOCSIM_STATIC_ARCHIVE libarchive.a)
if(ALLOCSIM_CONDA_PREFIX)
    find_library(ALLOCSIM_ARCHIVE_CIPHER crypto)
else()
    find_library(ALLOCSIM_ARCHIVE_CIPHER libnettle.so.8)
endif()
set(zstd_library $<IF:$<TARGET_EXISTS:zstd::libzstd_shared>,zstd::libzstd_shared,zstd::libzstd_static>)
if(LINUX AND ALLOCSIM_STATIC_ARCHIVE AND ALLOCSIM_ARCHIVE_CIPHER)
    set_target_properties(LibArchive::LibArchive PROPERTIES IMPORTED_LOCATION "${ALLOCSIM_STATIC_ARCHIVE}")
    target_link_libraries(LibArchive::LibArchive
        INTERFACE "${ALLOCSIM_ARCHIVE_CIPHER}" BZip2::BZip2 LibLZMA::LibLZMA ZLIB::ZLIB ${zstd_library})
endif()
