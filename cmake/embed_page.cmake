# cmake -DWEB=folder -DMODULES=a.js,b.js -DOUTPUT=file.cpp -P embed_page.cmake
#
# Makes one page of the viewer, as C++ strings. A page that is opened from a file cannot import, so
# the modules are joined in the order given and lose their imports: no two may declare one name.
file(READ ${WEB}/index.html page)
file(READ ${WEB}/style.css style)
string(REPLACE "," ";" modules ${MODULES})
foreach(module ${modules})
  file(READ ${WEB}/${module} text)
  string(REGEX REPLACE "import {[^}]*} from '[^']*';\n" "" text "${text}")
  string(APPEND script "${text}")
endforeach()

string(REPLACE "{{data}}" ")page\";\nconst std::string_view page_after_data = R\"page(" page "${page}")
string(REPLACE "{{style}}" "${style}" page "${page}")
string(REPLACE "{{script}}" "${script}" page "${page}")
file(WRITE ${OUTPUT} "#include \"export/page.h\"
namespace jitsight::exports {
const std::string_view page_before_data = R\"page(${page})page\";
}
")
