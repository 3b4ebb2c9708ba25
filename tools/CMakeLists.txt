set(page base.css data.js details.js elements.js main.js matrix.js report.css report.html summary.js tables.js)
list(TRANSFORM page PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/report/page/")
usvm_generate(generate_report_data.py OUTPUTS demonstrations.inc sycl_needs.inc report_page.inc INPUTS ${page}
                                                                                                       ${USVM_CATALOGUE})

# Static, so that usvm is one file to copy.
find_library(PUGIXML_LIBRARY NAMES libpugixml.a REQUIRED)
find_path(PUGIXML_INCLUDE_DIR pugixml.hpp REQUIRED)
add_library(
  usvm_tools STATIC "${USVM_GENERATED}/report_page.inc"
  gate/judge.cpp gate/output.cpp gate/update.cpp report/claims.cpp report/csv.cpp report/document.cpp report/html.cpp
  report/report.cpp report/sycl.cpp report/writer.cpp)
target_include_directories(usvm_tools SYSTEM PRIVATE ${PUGIXML_INCLUDE_DIR})
target_link_libraries(usvm_tools PUBLIC usvm_formats PRIVATE ${PUGIXML_LIBRARY} nlohmann_json::nlohmann_json)

add_executable(usvm commands.cpp explain_command.cpp gate_command.cpp main.cpp report_command.cpp survey_command.cpp)
target_link_libraries(usvm PRIVATE usvm_tools CLI11::CLI11)
install(TARGETS usvm DESTINATION bin)
