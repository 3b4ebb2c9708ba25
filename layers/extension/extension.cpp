#include "layers/extension/extension.hpp"

#include "base/layer_interface.hpp"
#include "layers/extension/functions.hpp"

namespace usvm::extension {
namespace {

Provider* the_provider = nullptr;
LayerInterface the_interface;
thread_local std::uint64_t answers_given_alone = 0;

void* CL_API_CALL get_function_address(cl_platform_id handle, const char* name) {
  const Platform* platform = name == nullptr ? nullptr : provider().platform(handle);
  if (platform != nullptr && std::string_view(name) == kLayerInterfaceName) return &the_interface;
  void* ours = platform == nullptr || platform->types.empty() ? nullptr : find_function(*platform, name);
  return ours != nullptr ? ours : below.clGetExtensionFunctionAddressForPlatform(handle, name);
}

}  // namespace

cl_icd_dispatch below{};

Provider& provider() { return *the_provider; }

cl_int answered_alone(cl_int status) {
  ++answers_given_alone;
  return status;
}

void install(cl_icd_dispatch& table, Provider& provider) {
  below = table;
  the_provider = &provider;
  the_interface = {provider.name(), [] { return answers_given_alone; }};
  table.clGetExtensionFunctionAddressForPlatform = get_function_address;
  install_contexts(table);
  install_queries(table);
}

}  // namespace usvm::extension
