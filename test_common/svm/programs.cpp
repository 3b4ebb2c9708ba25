#include "test_common/svm/programs.hpp"

#include <utility>

#include "base/os/backtrace.hpp"

namespace usvm {

Programs::Build Programs::build(const std::vector<const KernelFile*>& files, const Device& device) const {
  std::string source;
  for (const KernelFile* file : files) source += formatted("#line 1 \"{}\"\n{}\n", file->name, file->source);
  const char* modern_option = device.has(feature::opencl_30) ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
  const char* text = source.c_str();

  const MorePatience patience(Patience::Building);
  cl_int error = CL_SUCCESS;
  Build built{cl::Program(UNDER(kSetUp, clCreateProgramWithSource(context_, 1, &text, nullptr, &error)))};
  if (error == CL_SUCCESS) {
    error = UNDER(kSetUp, clBuildProgram(built.program(), static_cast<cl_uint>(devices_.size()), devices_.data(),
                                         files.front()->modern ? modern_option : "", nullptr, nullptr));
  }
  os::keep_backtrace_on_abort();
  if (error != CL_SUCCESS) {
    auto get_info = [&](cl_program program, auto... rest) {
      return clGetProgramBuildInfo(program, device.id, rest...);
    };
    cl_int log_is_optional = CL_SUCCESS;
    const std::string log = query_text(get_info, built.program(), CL_PROGRAM_BUILD_LOG, &log_is_optional);
    built.failure = formatted("{} does not build: {}\n{}", files.front()->name, error_name(error), log.substr(0, 2000));
  }
  return built;
}

// If this fails, each file gets a build of its own, so that one kernel cannot take the others with it.
void Programs::try_whole_dialect(bool modern, const Device& device) {
  std::vector<const KernelFile*> files;
  for (const KernelFile& file : all_kernel_files()) {
    if (file.modern == modern && file.batched && !unmet_need(file.needs, device.features)) files.push_back(&file);
  }
  if (files.size() < 2) return;
  const Build together = build(files, device);
  if (!together.failure.empty()) return;
  for (const KernelFile* file : files) builds_.emplace(file, together);
}

cl_program Programs::containing(const KernelFile& file, const Device& device) {
  if (!device.has_compiler) cannot_run("the device has no compiler");
  if (batching_ == Batching::WholeDialect && file.batched && !std::exchange(dialect_tried_[file.modern], true)) {
    try_whole_dialect(file.modern, device);
  }
  if (!builds_.contains(&file)) builds_.emplace(&file, build({&file}, device));
  const Build& built = builds_.at(&file);
  if (!built.failure.empty()) cannot_run(built.failure);
  return built.program();
}

}  // namespace usvm
