// No object but an event may be released while a command waits on a user event that is not set.
#include "base/text.hpp"
#include "layers/model/scheduler.hpp"

namespace usvm::model {
namespace {

cl_context owner_of(cl_context context) { return context; }
cl_context owner_of(cl_command_queue queue) {
  return info<cl_context>(below.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
}
cl_context owner_of(cl_mem object) { return info<cl_context>(next.clGetMemObjectInfo, object, CL_MEM_CONTEXT); }
cl_context owner_of(cl_sampler sampler) { return info<cl_context>(next.clGetSamplerInfo, sampler, CL_SAMPLER_CONTEXT); }
cl_context owner_of(cl_program program) { return info<cl_context>(next.clGetProgramInfo, program, CL_PROGRAM_CONTEXT); }
cl_context owner_of(cl_kernel kernel) { return info<cl_context>(next.clGetKernelInfo, kernel, CL_KERNEL_CONTEXT); }

// The rule is read as being about one context, since unrelated parts of a program cannot know of each other's events.
template <class Handle>
void watch_release(cl_int(CL_API_CALL*& release)(Handle), std::string_view function) {
  static const auto unwatched = release;
  static const std::string_view name = function;
  release = [](Handle handle) {
    const std::vector<cl_context> held = scheduler::contexts_held_by_user_events();
    if (!held.empty() && std::count(held.begin(), held.end(), owner_of(handle)) != 0) {
      report_illegal(
          formatted("{} is called, but a command of that context waits on a user event that is not set", name));
    }
    return unwatched(handle);
  };
}

}  // namespace

void install_release_checks(cl_icd_dispatch& table) {
  watch_release(table.clReleaseContext, "clReleaseContext");
  watch_release(table.clReleaseCommandQueue, "clReleaseCommandQueue");
  watch_release(table.clReleaseMemObject, "clReleaseMemObject");
  watch_release(table.clReleaseSampler, "clReleaseSampler");
  watch_release(table.clReleaseProgram, "clReleaseProgram");
  watch_release(table.clReleaseKernel, "clReleaseKernel");
}

}  // namespace usvm::model
