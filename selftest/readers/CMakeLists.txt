usvm_unit_tests(reader_fuzz SOURCES reader_fuzz.cpp LIBRARIES usvm_tools)
add_test(NAME selftest.reader_fuzz COMMAND reader_fuzz)
