file(GLOB_RECURSE catalogue CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/expected/*.ini")
# The tables also say which tests cite each requirement.
file(GLOB_RECURSE tests CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/test_conformance/*.[ch]pp")
list(APPEND tests "${PROJECT_BINARY_DIR}/generated/scenario_tests.inc" "${PROJECT_BINARY_DIR}/generated/litmus_table.inc")
list(APPEND tests "${PROJECT_SOURCE_DIR}/test_common/programs/suspects.hpp")
usvm_generate(generate_catalogue.py OUTPUTS catalogue_ids.hpp catalogue_tables.inc INPUTS ${catalogue} ${tests})

usvm_library(usvm_catalogue "${PROJECT_BINARY_DIR}/generated/catalogue_ids.hpp")
target_link_libraries(usvm_catalogue PUBLIC usvm_base)
add_dependencies(usvm_catalogue usvm_scenarios)
