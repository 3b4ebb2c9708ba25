file(GLOB page CONFIGURE_DEPENDS page/*)
file(GLOB mappings CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/expected/*.ini"
     "${PROJECT_SOURCE_DIR}/expected/requirements/*.ini")
set(tables demonstrations.inc sycl_needs.inc report_page.inc)
usvm_generate(generate_report_data.py OUTPUTS ${tables} INPUTS ${page} ${mappings})

list(TRANSFORM tables PREPEND "${PROJECT_BINARY_DIR}/generated/")
usvm_library(usvm_report ${tables})
target_link_libraries(usvm_report PUBLIC usvm_results PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(usvm_report PROPERTIES UNITY_BUILD ON)
