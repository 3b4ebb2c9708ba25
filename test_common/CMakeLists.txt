add_subdirectory(base)
add_subdirectory(os)
add_subdirectory(catalogue)
add_subdirectory(results)
