file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(usvm ${sources})
target_link_libraries(usvm PRIVATE usvm_gate usvm_report CLI11::CLI11)
target_compile_definitions(usvm PRIVATE USVM_VERSION="${PROJECT_VERSION}")
# Reading a command line needs no speed, and optimising CLI11 takes long.
target_compile_options(usvm PRIVATE -O0)
set_target_properties(usvm PROPERTIES UNITY_BUILD ON)
install(TARGETS usvm DESTINATION bin)
