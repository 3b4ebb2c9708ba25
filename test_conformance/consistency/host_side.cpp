#include "test_conformance/consistency/host_side.hpp"

#include <atomic>

#include "base/os/process.hpp"

namespace usvm::race {
namespace {

// As much of OpenCL C as the races use.
using uint = unsigned;
using uchar = std::uint8_t;
using atomic_uint = unsigned;
using std::memory_order_acquire, std::memory_order_relaxed, std::memory_order_release, std::memory_order_seq_cst;
using std::size_t;

auto atomic_at(volatile atomic_uint* word) { return std::atomic_ref(*const_cast<atomic_uint*>(word)); }

double end_of_instances = 0;

}  // namespace

#define ON_HOST
// Reading the clock more often would disturb the race.
#define IS_LATE(count) ((count) % 128 == 0 && os::monotonic_seconds() > end_of_instances)
#define RACE_FUNCTION
#define global
#define atomic_load_explicit(word, ...) FIRST_ORDER(atomic_at(word).load, __VA_ARGS__)
#define atomic_work_item_fence(flags, ...) FIRST_ORDER(std::atomic_thread_fence, __VA_ARGS__)
#define atomic_store_explicit(word, value, ...) WITH_VALUE(atomic_at(word).store, value, __VA_ARGS__)
#define atomic_fetch_add_explicit(word, value, ...) WITH_VALUE(atomic_at(word).fetch_add, value, __VA_ARGS__)
#define atomic_fetch_sub_explicit(word, value, ...) WITH_VALUE(atomic_at(word).fetch_sub, value, __VA_ARGS__)
#define atomic_exchange_explicit(word, value, ...) WITH_VALUE(atomic_at(word).exchange, value, __VA_ARGS__)
#define atomic_compare_exchange_strong_explicit(word, old, value, order, ...) \
  atomic_at(word).compare_exchange_strong(*(old), value, order)
#define FIRST_ORDER(function, order, scope) function(order)
#define WITH_VALUE(function, value, order, scope) function(value, order)

#include "generated/host_side.inc"

unsigned run_instances_until(double end, std::uint8_t* memory, std::uint8_t* outcomes, LitmusPlan plan) {
  end_of_instances = end;
  return run_instances(memory, outcomes, plan);
}

void stay_away(std::uint8_t* memory) { LITMUS_PUT(memory + kGivenUp, 1, relaxed); }

bool has_arrived(std::uint8_t* memory, unsigned side) {
  return LITMUS_GET(memory + side * 2 * kLineSize, relaxed) != 0;
}

}  // namespace usvm::race
