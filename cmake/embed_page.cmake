# cmake -DWEB=folder -DOUTPUT=file.cpp -P embed_page.cmake
#
# Makes one page of the viewer, as C++ strings. A page that is opened from a file cannot import, so
# main.js is joined with what it imports, each module in a scope of its own. An exported name is
# declared once in the whole page, and imports may not form a cycle.
function(add_module module)
  get_property(is_added GLOBAL PROPERTY added_${module})
  if(is_added)
    return()
  endif()
  set_property(GLOBAL PROPERTY added_${module} TRUE)
  file(READ ${WEB}/${module} text)
  set(import "\nimport {[^}]*} from '\\./([^']*)'")
  string(REGEX MATCHALL "${import}" imports "\n${text}")
  list(TRANSFORM imports REPLACE "${import}" "\\1")
  foreach(imported ${imports})
    add_module(${imported})
  endforeach()

  string(REGEX MATCHALL "\nexport [a-z]+ [A-Za-z]+" names "${text}")
  list(TRANSFORM names REPLACE ".* " "")
  list(JOIN names ", " names)
  string(REGEX REPLACE "${import};" "" text "\n${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  set_property(GLOBAL APPEND_STRING PROPERTY script
               "const { ${names} } = (() => {${text}return { ${names} };\n})();\n")
endfunction()

add_module(main.js)
get_property(script GLOBAL PROPERTY script)
file(GLOB sheets ${WEB}/*.css)
foreach(sheet ${sheets})
  file(READ ${sheet} text)
  string(APPEND style "${text}")
endforeach()

file(READ ${WEB}/index.html page)
string(REPLACE "{{data}}" ")page\";\nconst std::string_view page_after_data = R\"page(" page "${page}")
string(REPLACE "{{style}}" "${style}" page "${page}")
string(REPLACE "{{script}}" "${script}" page "${page}")
file(WRITE ${OUTPUT} "#include \"export/html/page.h\"
namespace jitsight::exports {
const std::string_view page_before_data = R\"page(${page})page\";
}
")
