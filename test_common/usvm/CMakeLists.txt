file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(usvm ${sources})
target_link_libraries(usvm PRIVATE usvm_gate usvm_report CLI11::CLI11)
target_compile_definitions(usvm PRIVATE USVM_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to optimise. Not -O0, since the libraries would then get this folder's copies of std::string's functions.
target_compile_options(usvm PRIVATE -O1)
set_target_properties(usvm PROPERTIES UNITY_BUILD ON)
install(TARGETS usvm DESTINATION bin)
