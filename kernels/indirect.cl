// Not inlined, because some compilers look for indirect accesses only in the kernel's own body.
__attribute__((noinline)) void move_word(global uint* pointer, global uint* word, uint writes) {
  if (writes) {
    *pointer = *word;
  } else {
    *word = *pointer;
  }
}

// Reads a word through each pointer in the table into `words`, or writes one from there.
__attribute__((vec_type_hint(uint4))) kernel void follow_pointers(global const uchar* table, global uint* words,
                                                                  uint count, uint writes) {
  const size_t item = get_global_id(0);
  if (item < count) move_word(((global uint * global const*)table)[item], words + item, writes);
}

// Reads or writes a word through a pointer that arrives as a number, as it does inside a SYCL kernel's captures.
__attribute__((vec_type_hint(uint4))) kernel void follow_number(uint2 address, global uint* words, uint writes) {
  const size_t number = (size_t)address.y << 16 << 16 | address.x;
  if (get_global_id(0) == 0) move_word((global uint*)number, words, writes);
}
