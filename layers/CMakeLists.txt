add_subdirectory(base)
add_subdirectory(extension)
add_subdirectory(bridge)
add_subdirectory(model)
