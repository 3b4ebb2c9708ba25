// What each side of a race is told, and what it reports. This is both OpenCL C and C++.

enum {
  kLineSize = 64,
  kMeetingSize = 8 * kLineSize,  // where the sides of a litmus test meet, at offset 0
  kGivenUp = 4 * kLineSize,      // the word there by which either side ends the run
  kLitmusPage = 4096,            // each instance has a line of this for each location
  kLitmusLocations = 3,
};

// The words that both sides update. Each side reports how much it changed each of them by.
enum { kAdded, kSubtracted, kSwapped, kExchanged, kCounterCount };

typedef struct {
  unsigned side;  // 0 or 1
  unsigned steps;
  unsigned uses_counters;  // which lie at offset 0
  // The sides own alternate blocks, and at each step write the first and last byte of each.
  unsigned first_block;
  unsigned block_size;
  unsigned block_count;
  unsigned may_read;  // if so a write adds 1, so that no lost write is made good by the next
} ContentionPlan;

typedef struct {
  unsigned steps;
  unsigned change[kCounterCount];
  unsigned ticket_sum;  // a ticket is the value that kAdded had
  unsigned next_ticket;
  unsigned interruptions;  // how often the other side took a ticket between two of this side's
} ContentionReport;

typedef struct {
  unsigned side;
  unsigned variants;  // a bit for each that is to run
  unsigned repeats;
  unsigned stride;    // from the meeting place to the first location, and from each to the next
  unsigned spins[2];  // of each side, for all its waiting together
} LitmusPlan;
