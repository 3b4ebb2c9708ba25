add_library(
  usvm_base STATIC
  capabilities.cpp os/activity.cpp os/backtrace.cpp os/files.cpp os/libraries.cpp os/memory.cpp os/process.cpp
  os/protection.cpp text.cpp)
target_link_libraries(usvm_base PUBLIC usvm_options)

usvm_generate(generate_catalogue.py OUTPUTS catalogue_ids.hpp catalogue_tables.inc INPUTS ${USVM_CATALOGUE})
add_library(
  usvm_formats STATIC "${USVM_GENERATED}/catalogue_ids.hpp"
  catalogue/catalogue.cpp formats/baseline.cpp formats/conclusion.cpp formats/inventory.cpp formats/lines.cpp
  formats/matrix.cpp formats/reader.cpp formats/records.cpp formats/run.cpp)
target_link_libraries(usvm_formats PUBLIC usvm_base PRIVATE nlohmann_json::nlohmann_json)

# Apart, so that the model knows nothing of the catalogue.
add_library(usvm_model_file STATIC formats/model_file.cpp)
target_link_libraries(usvm_model_file PUBLIC usvm_base PRIVATE nlohmann_json::nlohmann_json)
