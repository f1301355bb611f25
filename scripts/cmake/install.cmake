# What `cmake --install` and the Debian package hold. The archive starts from the same files.
include(GNUInstallDirs)

# Libraries outside the system's folders, such as conda's, must still be found.
if(NOT CMAKE_INSTALL_RPATH)
    set_target_properties(allocsim PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS allocsim)
install(DIRECTORY strategies/include/ TYPE INCLUDE)
install(DIRECTORY traces/samples DESTINATION "${CMAKE_INSTALL_DATADIR}/allocsim")
install(FILES README.md strategies/plugin/example.c TYPE DOC)
install(DIRECTORY docs TYPE DOC)

if(NOT CMAKE_CROSSCOMPILING)
    set(completion "${PROJECT_BINARY_DIR}/generated/completion.bash")
    add_custom_command(TARGET allocsim POST_BUILD COMMAND allocsim completion bash > "${completion}"
        BYPRODUCTS "${completion}" VERBATIM)
    install(FILES "${completion}" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME allocsim)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The allocsim project" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "allocsim replays a GPU memory trace against models of real allocators, without
a GPU and with the same result every time. It tells where the memory went, why
it ran out, and which allocator or setting would have done better.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# Whatever the umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
