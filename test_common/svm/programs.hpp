// Builds the embedded kernels on demand.
#pragma once

#include <map>
#include <vector>

#include "kernels/kernel_files.hpp"
#include "test_common/svm/device.hpp"
#include "test_common/svm/opencl.hpp"

namespace usvm {

class Programs {
 public:
  // Each build has a large fixed cost, so a context that runs many cases builds a whole dialect at once.
  enum class Batching : std::uint8_t { EachFile, WholeDialect };

  Programs(cl_context context, std::vector<cl_device_id> devices, Batching batching)
      : context_(context), devices_(std::move(devices)), batching_(batching) {}

  // The case cannot run if the file does not build.
  cl_program containing(const KernelFile& file, const Device& device);

 private:
  struct Build {
    cl::Program program;
    std::string failure;
  };

  Build build(const std::vector<const KernelFile*>& files, const Device& device) const;
  void try_whole_dialect(bool modern, const Device& device);

  cl_context context_;
  std::vector<cl_device_id> devices_;
  Batching batching_;
  bool dialect_tried_[2] = {};
  std::map<const KernelFile*, Build> builds_;
};

}  // namespace usvm
