usvm_unit_tests(reader_fuzz usvm_gate usvm_report)
add_test(NAME selftest.reader_fuzz COMMAND reader_fuzz)
