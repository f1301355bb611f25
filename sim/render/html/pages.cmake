# Builds the pages' HTML, CSS and JavaScript into the program.

file(GLOB_RECURSE web_files CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/web/*")
set(web_assets "${PROJECT_BINARY_DIR}/generated/web_assets.cpp")
add_custom_command(OUTPUT "${web_assets}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${web_assets}" -P "${CMAKE_CURRENT_LIST_DIR}/embed.cmake"
    DEPENDS ${web_files} "${CMAKE_CURRENT_LIST_DIR}/embed.cmake"
    COMMENT "Embedding the pages"
    VERBATIM)
target_sources(allocsim_sim PRIVATE "${web_assets}")
