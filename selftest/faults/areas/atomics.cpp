// Faults of a compiler's atomics, made by rewriting kernel source.
#include "selftest/faults/vocabulary.hpp"

namespace usvm::faults {
namespace {

Condition source_has(std::string_view word) {
  return on(CreateProgram) && LOCAL_IF(c.pointers != nullptr && source_of(c).find(word) != std::string::npos);
}

// A macro replaces the built-in, which it therefore cannot call. In `body`, p is the object and v the operand.
std::string redefined(const std::string& name, const std::string& body) {
  return "#undef " + name + "\n#define " + name + "(p, v, ...) (" + body + ")\n";
}

// The same for each spelling of an operation; `body` gets the spelling of the operation `other` as OTHER.
Effect miscompile(const std::string& operation, const std::string& other, const std::string& body) {
  auto spelt = [&](const std::string& prefix, const std::string& suffix) {
    std::string text = body;
    for (size_t at = 0; (at = text.find("OTHER")) != std::string::npos;) text.replace(at, 5, prefix + other + suffix);
    return redefined(prefix + operation + suffix, text);
  };
  return prepend(spelt("atomic_", "") + spelt("atom_", "") + spelt("atomic_fetch_", "") +
                 spelt("atomic_fetch_", "_explicit"));
}

// Moves each release store ahead of the statement before it, with `filler` between the two.
void hoist_release_stores(Call& call, const std::string& filler) {
  std::string source = source_of(call);

  for (size_t at = source.size();
       at != 0 && (at = source.rfind("atomic_store_explicit(", at - 1)) != std::string::npos;) {
    const size_t end = source.find(';', at) + 1;
    const size_t between = source.find_last_not_of(" \t\n\\", at - 1);
    const std::string store = source.substr(at, end - at);
    if (end == 0 || source[between] != ';' || store.find("memory_order_relaxed") != std::string::npos) continue;
    const size_t start = source.find_last_of(";{}", between - 1) + 1;
    source.erase(at, end - at).insert(start, " " + store + filler);
    at = start;
  }
  run_with_source(call, source);
}

const Effect hoist_and_dawdle =
    INSTEAD(hoist_release_stores(c, " for (volatile int pause_ = 0; pause_ < 20000; ++pause_) {} "));
// The write before the store stays in a cache that the host never sees.
const Effect release_without_flush = INSTEAD(hoist_release_stores(c, " if (0) "));

const Condition has_atomics = source_has("atom");
const Condition is_shared_with_host = source_has("memory_scope_all_");

const Faults atomic_faults = {
    {"cap.device-atomic/one-lane-in-64-lost", kAnywhere, has_atomics,
     miscompile("add", "sub", "OTHER(p, get_global_id(0) % 64 == 63 ? 0 : -(v), ##__VA_ARGS__)")},
    {"cap.device-atomic/min-is-max", kAnywhere, has_atomics, miscompile("min", "max", "OTHER(p, v, ##__VA_ARGS__)")},
    {"cap.device-atomic/xor-is-or", kAnywhere, has_atomics, miscompile("xor", "or", "OTHER(p, v, ##__VA_ARGS__)")},
    {"cap.device-atomic/64-bit-add-cut-to-32", kAnywhere, has_atomics,
     miscompile("add", "sub", "OTHER(p, sizeof(*(p)) == 8 ? -((v) & 0xffffffff) : -(v), ##__VA_ARGS__)")},
    {"cap.concurrent-atomic-order/release-store-hoisted", kRacing, is_shared_with_host, hoist_and_dawdle},
    {"cap.concurrent-atomic-order/release-flushes-nothing", kAnywhere, is_shared_with_host, release_without_flush},
    {"sync.atomics/release-store-hoisted", kRacing, is_shared_with_host, hoist_and_dawdle},
    {"sync.atomics/sequential-consistency-is-relaxed", kRacing, is_shared_with_host,
     prepend("#define memory_order_seq_cst memory_order_relaxed\n")},
};

}  // namespace
}  // namespace usvm::faults
