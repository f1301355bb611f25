# cmake -DOUTPUT=FILE -P embed.cmake writes the C++ that defines assets.hpp.
#
# A page is web/common/page.html around web/PAGE/main.html, with the styles and scripts of both folders in it. The
# scripts become one module, without their imports and with main.js last, so their top-level names must differ.
cmake_minimum_required(VERSION 3.25)

set(web "${CMAKE_CURRENT_LIST_DIR}/web")

function(read_joined result page extension)
    file(GLOB common "${web}/common/*.${extension}")
    file(GLOB own "${web}/${page}/*.${extension}")
    file(GLOB main "${web}/${page}/main.${extension}")
    list(REMOVE_ITEM own ${main})
    set(joined "")
    foreach(path IN LISTS common own main)
        file(READ "${path}" text)
        string(APPEND joined "\n${text}")
    endforeach()
    set(${result} "${joined}" PARENT_SCOPE)
endfunction()

set(source "#include \"sim/render/html/assets.hpp\"\n")
foreach(page run dashboard)
    read_joined(style ${page} css)
    read_joined(script ${page} js)
    string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
    string(REPLACE "\nexport " "\n" script "${script}")
    file(READ "${web}/common/page.html" html)
    file(READ "${web}/${page}/main.html" main)
    string(REPLACE "{{main}}" "${main}" html "${html}")
    string(REPLACE "{{style}}" "${style}" html "${html}")
    string(REPLACE "{{script}}" "${script}" html "${html}")

    # As bytes, since compilers limit the length of a string literal.
    string(HEX "${html}" bytes)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    string(APPEND source "
std::string_view allocsim::${page}_page_template() {
    static constexpr char kBytes[] = {${bytes}};
    return {kBytes, sizeof kBytes};
}
")
endforeach()
file(WRITE "${OUTPUT}" "${source}")
