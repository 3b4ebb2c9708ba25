// Launching with a NULL argument or an empty pointer list on a driver that cannot take one.
//
// NVIDIA's driver ignores a NULL SVM pointer, and fails a launch, sometimes only later, once an argument that has held
// an SVM pointer is given a null buffer. Only a new kernel object is free of that past, so the bridge notes how each
// kernel was set up, and launches a stand-in for one that has a NULL argument. The same serves for a kernel
// whose pointer list the driver refused to empty.
#pragma once

#include "layers/bridge/driver.hpp"

namespace usvm::bridge {

// From now on, notes are taken. Until some platform needs them, calls are spared their cost.
void expect_stand_ins();

void note_pointer_argument(cl_kernel kernel, cl_uint index, const void* pointer);
void note_pointer_list(cl_kernel kernel, std::span<void* const> pointers);
// Until the next list that is not empty.
void note_stale_list(cl_kernel kernel);
void copy_notes(cl_kernel source, cl_kernel clone);
void forget_notes(cl_kernel kernel);

void install_stand_ins(cl_icd_dispatch& table);

}  // namespace usvm::bridge
