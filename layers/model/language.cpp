#include "layers/model/language.hpp"

#include "base/text.hpp"

namespace usvm::model {
namespace {

constexpr std::string_view kAtomicFeatures[] = {"__opencl_c_atomic_order_acq_rel", "__opencl_c_atomic_order_seq_cst",
                                                "__opencl_c_atomic_scope_device", kAllDevicesScope};
constexpr std::string_view kOptionalFeatures[] = {
    "__opencl_c_generic_address_space", "__opencl_c_program_scope_global_variables", "__opencl_c_pipes",
    "__opencl_c_device_enqueue", "__opencl_c_work_group_collective_functions"};
constexpr std::string_view kImageParts[] = {"__opencl_c_images",          "__opencl_c_read_write_images",
                                            "__opencl_c_3d_image_writes", "cl_khr_3d_image_writes",
                                            "cl_khr_depth_images",        "cl_khr_image2d_from_buffer"};
constexpr std::string_view kInt64Parts[] = {"__opencl_c_int64", "__opencl_c_fp64", "cl_khr_fp64",
                                            "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"};

bool has_least_atomics(const ModelDevice& device) {
  return device.version >= "3.0" && (device.awkward.work_group_atomics || device.awkward.minimal_language);
}

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::string redefinition(std::string_view name, std::string_view meaning) {
  return formatted("#undef {0}\n#define {0} {1}\n", name, meaning);
}

// The compiler's message about the undeclared word says what is wrong.
std::string removal(std::string_view name) { return redefinition(name, formatted("this_device_lacks_{}", name)); }

// A load and a store are atomic within a work-group, because a CPU runs its work-items on one thread. Neighbours take
// turns, or the lanes of a vector would all load before any stores. The pause lets other work-groups come between.
constexpr std::string_view kInGroupFunction = R"(
static T __attribute__((overloadable)) usvm_in_group_{0}(volatile {1} T* cell{2}) {{
  T old = 0;
  for (volatile uint turn = 0; turn < 32; ++turn) {{
    if (turn != (get_local_id(0) + get_local_id(1) + get_local_id(2)) % 32) continue;
    old = *cell;
    for (volatile uint pause = 0; pause < 8; ++pause) {{}}
    *cell = {3};
  }}
  return old;
}}
)";

std::string work_group_atomic_functions(bool has_int64) {
  struct Operation {
    std::string_view name;
    std::string_view parameters;
    std::string_view result;
  };
  constexpr Operation kOperations[] = {{"add", ", T value", "old + value"},
                                       {"sub", ", T value", "old - value"},
                                       {"inc", "", "old + 1"},
                                       {"dec", "", "old - 1"},
                                       {"xchg", ", T value", "value"},
                                       {"cmpxchg", ", T wanted, T value", "old == wanted ? value : old"},
                                       {"min", ", T value", "old < value ? old : value"},
                                       {"max", ", T value", "old > value ? old : value"},
                                       {"and", ", T value", "old & value"},
                                       {"or", ", T value", "old | value"},
                                       {"xor", ", T value", "old ^ value"}};
  std::string text;
  for (const auto& [name, parameters, result] : kOperations) {
    std::vector<std::string_view> types = {"int", "uint"};
    if (has_int64) types.insert(types.end(), {"long", "ulong"});
    if (name == "xchg") types.emplace_back("float");
    for (std::string_view type : types) {
      for (std::string_view space : {"global", "local"}) {
        text += replaced(formatted(kInGroupFunction, name, space, parameters, result), "T", type);
      }
    }
    for (std::string_view family : {"atomic_", "atom_"}) {
      text += redefinition(formatted("{}{}", family, name), formatted("usvm_in_group_{}", name));
    }
  }
  return text;
}

}  // namespace

bool lacks_language_part(const ModelDevice& device, std::string_view name) {
  return (has_least_atomics(device) && is_among(kAtomicFeatures, name)) ||
         (device.awkward.minimal_language && is_among(kOptionalFeatures, name)) ||
         (device.awkward.no_images && is_among(kImageParts, name)) ||
         (device.awkward.no_int64 && is_among(kInt64Parts, name));
}

std::optional<cl_int> reply_language(const ModelDevice& device, cl_device_info name, const InfoReply& reply) {
  constexpr cl_device_atomic_capabilities kLeastAtomics =
      CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
  const Awkward& awkward = device.awkward;
  auto reply_if = [&](bool applies, auto answer) { return applies ? std::optional(reply.one(answer)) : std::nullopt; };
  switch (name) {
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
      return reply_if(awkward.no_compiler, cl_bool{CL_FALSE});
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply_if(awkward.no_compiler && device.version >= "3.0", '\0');
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
    case CL_DEVICE_OPENCL_C_FEATURES:
      return awkward.no_compiler ? std::optional(reply.bytes(nullptr, 0)) : std::nullopt;
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
      return reply_if(has_least_atomics(device), kLeastAtomics);
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return reply_if(has_least_atomics(device), kLeastAtomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL);
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
    case CL_DEVICE_PIPE_SUPPORT:
      return reply_if(awkward.minimal_language, cl_bool{CL_FALSE});
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      return reply_if(awkward.minimal_language, size_t{0});
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return reply_if(awkward.no_int64, cl_device_fp_config{0});
    default:
      return {};
  }
}

// A program is built once for its whole context, so it keeps whatever one of the devices has.
std::string source_prefix(const Context& context) {
  using Names = std::span<const std::string_view>;
  std::string text;
  for (Names names : {Names(kAtomicFeatures), Names(kOptionalFeatures), Names(kImageParts), Names(kInt64Parts)}) {
    for (std::string_view name : names) {
      if (every_device(context, [&](const ModelDevice& device) { return lacks_language_part(device, name); })) {
        text += formatted("#undef {}\n", name);
      }
    }
  }
  const bool has_int64 = !every_device_has(context, &Awkward::no_int64);
  // No device promises more of the old atomic functions, so one that asks for this is enough.
  if (!every_device(context, [](const ModelDevice& device) { return !device.awkward.work_group_atomics; })) {
    text += work_group_atomic_functions(has_int64);
  }
  if (every_device(context, has_least_atomics)) {
    for (std::string_view name :
         {"memory_scope_device", "memory_scope_all_devices", "memory_scope_all_svm_devices", "memory_order_seq_cst"}) {
      text += removal(name);
    }
  }
  if (every_device_has(context, &Awkward::no_images)) text += "#undef __IMAGE_SUPPORT__\n";
  if (every_device_has(context, &Awkward::embedded)) text += redefinition("__EMBEDDED_PROFILE__", "1");
  for (std::string_view width : {"", "2", "3", "4", "8", "16"}) {
    if (!has_int64) text += removal(formatted("long{}", width)) + removal(formatted("ulong{}", width));
  }
  // A program that serves as a header has the prefix too.
  return text.empty() ? text
                      : formatted("#ifndef USVM_MODEL_PREFIX\n#define USVM_MODEL_PREFIX\n{}#endif\n#line 1\n", text);
}

}  // namespace usvm::model
