// One side of a run of litmus tests. The host runs the same code.
//
// The sides meet before each instance. An instance stores its own number, so no location needs resetting, and a load
// has seen the store if it finds at least that number.

#if defined(ON_HOST) || __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_order_seq_cst)
#define HAS_SEQ_CST
#endif
#if defined(ON_HOST) || __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_order_acq_rel)
#define HAS_ACQ_REL
#define ARRIVE_ORDER release
#define LEAVE_ORDER acquire
#else
#define ARRIVE_ORDER relaxed
#define LEAVE_ORDER relaxed
#endif

// A kernel has no clock, and only counts its spins.
#ifndef ON_HOST
#define IS_LATE(count) false
#endif

#define AS_ATOMIC(at) ((volatile global atomic_uint*)(at))
#define AS_PLAIN(at) (*(global uint*)(at))
#define LITMUS_ORDER(order) memory_order_##order, LITMUS_SCOPE
#define LITMUS_GET(at, order) atomic_load_explicit(AS_ATOMIC(at), LITMUS_ORDER(order))
#define LITMUS_PUT(at, value, order) atomic_store_explicit(AS_ATOMIC(at), value, LITMUS_ORDER(order))
// A side that runs out of patience tells the other, and both leave.
#define LITMUS_GIVE_UP()              \
  {                                   \
    LITMUS_PUT(given_up, 1, relaxed); \
    outcomes[0] = spins == 0;         \
    return instance - 1;              \
  }
#define LITMUS_WAIT(at, order)                                                            \
  while (LITMUS_GET(at, order) < instance) {                                              \
    if (--spins == 0 || LITMUS_GET(given_up, relaxed) || IS_LATE(spins)) LITMUS_GIVE_UP() \
  }
#define LITMUS_PAUSE()                                                                                         \
  for (volatile uint left = (instance + plan.side) * instance * 0x9E3779B1u >> (24 + instance % 3); left > 0;) \
  left = left - 1

// Returns how many instances it completed. outcomes[i] gets a bit for each load of instance i that saw the store, and
// outcomes[0] says whether this side used up its spins.
RACE_FUNCTION uint run_instances(global uchar* memory, global uchar* outcomes, LitmusPlan plan) {
  global uchar* own_arrival = memory + plan.side * 2 * kLineSize;
  global uchar* other_arrival = memory + (1 - plan.side) * 2 * kLineSize;
  global uchar* given_up = memory + kGivenUp;
  uint spins = plan.side == 0 ? plan.spins[0] : plan.spins[1];
  outcomes[0] = 0;
  uint instance = 0;
  // Each variant has two slots, since the sides swap roles.
  for (uint slot = 0; slot < plan.repeats * 2 * LITMUS_VARIANTS; ++slot) {
    const uint role = (slot ^ plan.side) % (2 * LITMUS_VARIANTS);
    if ((plan.variants >> role / 2 & 1) == 0) continue;
    ++instance;
    if (IS_LATE(instance)) LITMUS_GIVE_UP()
    global uchar* a = memory + kMeetingSize + plan.stride + instance % 29 * 2 * kLineSize;
    global uchar* b = a + plan.stride;
    global uchar* c = b + plan.stride;
    // Old values in each side's cache are what lets a load overtake a store, or miss one.
    (void)(LITMUS_GET(a, relaxed) + LITMUS_GET(b, relaxed) + LITMUS_GET(c, relaxed));
    LITMUS_PUT(own_arrival, instance, ARRIVE_ORDER);
    LITMUS_WAIT(other_arrival, LEAVE_ORDER)
    LITMUS_PAUSE();  // so that either side may come first
    uint seen = 0;
    // scenarios/litmus.ini is expanded here.
    switch (role) { LITMUS_CASES }
    outcomes[instance] = seen;
  }
  return instance;
}

#ifndef ON_HOST
RACE_KERNEL
kernel void KERNEL_NAME(global uchar* memory, global uint* report, LitmusPlan plan) {
  if (get_global_id(0) == 0) *report = run_instances(memory, (global uchar*)(report + 1), plan);
}
#endif
