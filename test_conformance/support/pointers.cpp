#include "test_conformance/support/pointers.hpp"

#include <array>

namespace usvm {
namespace {

alignas(16) std::uint8_t static_bytes[HostBytes::kSize];

alignas(16) constexpr auto kConstantBytes = [] {
  std::array<std::uint8_t, HostBytes::kSize> bytes{};
  for (size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<std::uint8_t>(at * 167 + at / 251);
  return bytes;
}();

}  // namespace

void* wild_pointer() {
  // The operating system keeps this page from everyone, so no driver can have handed it out.
  static const os::Pages reserved(1);
  return reserved.end();
}

std::string_view name_of(HostPlace place) {
  constexpr std::string_view kNames[] = {"heap", "stack", "static", "before-guard-page", "constant", "read-only-pages"};
  return kNames[static_cast<size_t>(place)];
}

Axis<HostPlace> host_places(Direction device_access) {
  std::vector places{HostPlace::Heap, HostPlace::Stack, HostPlace::Static, HostPlace::BeforeGuardPage};
  if (device_access == Direction::Read) places.insert(places.end(), {HostPlace::Constant, HostPlace::ReadOnlyPages});
  return axis("host", places);
}

HostBytes::HostBytes(HostPlace place) : contents_(noise(kSize)) {
  switch (place) {
    case HostPlace::Constant:
      begin_ = const_cast<std::uint8_t*>(kConstantBytes.data());
      contents_ = Data(kConstantBytes);
      return;
    case HostPlace::Heap:
      on_heap_.resize(kSize);
      begin_ = on_heap_.data();
      break;
    case HostPlace::Stack:
      begin_ = on_stack_;
      break;
    case HostPlace::Static:
      begin_ = static_bytes;
      break;
    case HostPlace::BeforeGuardPage:
    case HostPlace::ReadOnlyPages:
      pages_ = std::make_unique<os::Pages>(kSize);
      begin_ = pages_->end() - kSize;
  }
  contents_.copy_to(begin_);
  if (place == HostPlace::ReadOnlyPages) pages_->make_read_only();
}

}  // namespace usvm
