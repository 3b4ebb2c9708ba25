#include "test_common/check/host_access.hpp"

#include <array>

#include "test_common/check/term.hpp"

namespace usvm {
namespace {

alignas(128) std::uint8_t static_bytes[HostMemory::kFixedSize];

alignas(128) constexpr auto kConstantBytes = [] {
  std::array<std::uint8_t, HostMemory::kFixedSize> bytes{};
  for (size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<std::uint8_t>(at * 167 + at / 251);
  return bytes;
}();

void note_piece(auto as_noise, auto as_pattern, auto* start, const Data::Piece& piece) {
  if (piece.cycle == nullptr) return;
  if (piece.is_noise()) return as_noise(start, piece.size, piece.phase);
  as_pattern(start, piece.size, piece.cycle->bytes.data(), piece.cycle->period, piece.phase % piece.cycle->period);
}

}  // namespace

void store(void* destination, const Data& data) {
  auto* next = static_cast<std::uint8_t*>(destination);
  for (const Data::Piece& piece : data.pieces()) {
    note_piece(note::store_noise, note::store_pattern, next, piece);
    next += piece.size;
  }
  data.copy_to(destination);
}

std::optional<Difference> compare(const void* actual, const Data& expected) {
  note::load_bytes(actual, expected.size());
  const std::optional<size_t> first = expected.first_difference(actual);
  if (!first) return std::nullopt;
  // A reproducer compares the one piece that differs first.
  const Data::Piece* piece = expected.pieces().data();
  size_t offset = 0;
  while (offset + piece->size <= *first) offset += piece++->size;
  const size_t position = progress().log.end();
  note_piece(note::expect_noise, note::expect_pattern, static_cast<const std::uint8_t*>(actual) + offset, *piece);
  return Difference{formatted("at {}, {}", shown(actual), describe_difference(expected, actual, *first)), position,
                    piece->mark};
}

std::string_view name_of(HostPlace place) {
  constexpr std::string_view kNames[] = {"heap", "stack", "static", "before-guard-page", "constant", "read-only-pages"};
  return kNames[static_cast<size_t>(place)];
}

HostMemory::HostMemory(const Data& contents, HostPlace place) : contents_(contents) {
  if (place == HostPlace::Heap) {
    on_heap_.reset(new std::uint8_t[size() + 1]);
    note::heap_memory(begin_ = on_heap_.get(), size() + 1);
  } else if (place == HostPlace::Stack) {
    note::stack_memory(begin_ = on_stack_, size());
  } else if (place == HostPlace::Static) {
    note::static_memory(begin_ = static_bytes, size());
  } else if (place == HostPlace::Constant) {  // a reproducer takes read-only pages for it
    contents_ = Data(kConstantBytes);
    note::memory_before_guard_page(begin_ = const_cast<std::uint8_t*>(kConstantBytes.data()), size());
    note::store_pattern(begin_, size(), contents_.bytes().data(), size(), 0);
  } else {
    pages_ = std::make_unique<os::Pages>(size());
    note::memory_before_guard_page(begin_ = pages_->end() - size(), size());
  }
  if (place != HostPlace::Constant) store(begin_, contents_);
  if (place >= HostPlace::Constant) note::make_read_only(begin_, size());
  if (place == HostPlace::ReadOnlyPages) pages_->make_read_only();
}

HostMemory::~HostMemory() { note::forget_memory(begin_); }

void HostMemory::invert() const {
  Bytes bytes = contents_.bytes();
  for (std::uint8_t& byte : bytes) byte = ~byte;
  overwrite_with(Data(bytes));
}

void* wild_pointer() {
  // The operating system keeps this page from everyone, so no driver can have handed it out.
  static const os::Pages reserved(1);
  note::untouchable_memory(reserved.end(), 1);
  return reserved.end();
}

}  // namespace usvm
