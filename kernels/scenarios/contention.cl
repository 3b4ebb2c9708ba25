// One side of a race on neighbouring bytes and shared counters. It never waits. The host runs the same code.

#ifdef LEGACY_ATOMICS
// These are atomic only within a work-group, so only a probe of undefined behaviour uses the counters.
typedef volatile global uint* Counter;
#define COUNTER_ADD atomic_add
#define COUNTER_SUB atomic_sub
#define COUNTER_EXCHANGE atomic_xchg
#define COUNTER_SWAP(counter, old, next) (atomic_cmpxchg(counter, old, next) == old)
#else
typedef volatile global atomic_uint* Counter;
#define COUNTER_ORDER memory_order_relaxed, RACE_SCOPE
#define COUNTER_ADD(counter, value) atomic_fetch_add_explicit(counter, value, COUNTER_ORDER)
#define COUNTER_SUB(counter, value) atomic_fetch_sub_explicit(counter, value, COUNTER_ORDER)
#define COUNTER_EXCHANGE(counter, value) atomic_exchange_explicit(counter, value, COUNTER_ORDER)
#define COUNTER_SWAP(counter, old, next) \
  atomic_compare_exchange_strong_explicit(counter, &old, next, memory_order_relaxed, COUNTER_ORDER)
#endif

RACE_FUNCTION void contend(global uchar* memory, ContentionPlan plan, ContentionReport* report) {
  Counter counters = (Counter)memory;
  for (uint left = plan.steps; left > 0; --left) {
    const uint step = ++report->steps;
    if (plan.uses_counters) {
      const uint ticket = COUNTER_ADD(counters + kAdded, 1);
      report->change[kAdded] += 1;
      report->ticket_sum += ticket;
      report->interruptions += ticket != report->next_ticket;
      report->next_ticket = ticket + 1;
      COUNTER_SUB(counters + kSubtracted, step);
      report->change[kSubtracted] -= step;
      uint old = COUNTER_ADD(counters + kSwapped, 0);
      report->change[kSwapped] += COUNTER_SWAP(counters + kSwapped, old, old + 1) ? 1 : 0;
      report->change[kExchanged] += ticket - COUNTER_EXCHANGE(counters + kExchanged, ticket);
    }
    for (uint block = plan.side; block < plan.block_count; block += 2) {
      volatile global uchar* first = memory + plan.first_block + (size_t)block * plan.block_size;
      const uchar value = plan.may_read ? *first + 1 : step;
      *first = value;
      if (plan.block_size > 1) first[plan.block_size - 1] = value;
    }
  }
}

#ifndef ON_HOST
RACE_KERNEL
kernel void KERNEL_NAME(global uchar* memory, global ContentionReport* result, ContentionPlan plan) {
  if (get_global_id(0) != 0) return;
  ContentionReport report = {0};
  contend(memory, plan, &report);
  *result = report;
}
#endif
