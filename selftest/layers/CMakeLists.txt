usvm_unit_tests(layer_tests usvm_model_file usvm_os OpenCL::OpenCL)
usvm_layer(usvm_picky_driver picky_driver/picky_driver.cpp)
