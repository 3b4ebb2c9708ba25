usvm_unit_tests(layer_tests SOURCES awkward_test.cpp extension_test.cpp model_file_test.cpp model_test.cpp
                                    range_map_test.cpp
                LIBRARIES usvm_model_file OpenCL::OpenCL)
usvm_layer(usvm_picky_driver picky_driver/picky_driver.cpp)
