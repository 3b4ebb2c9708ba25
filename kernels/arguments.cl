// Writes the two addresses that it was given into the report, without following them.
__attribute__((vec_type_hint(uint4))) kernel void report_addresses(global uchar* report, global const uchar* first,
                                                                   global const uchar* second) {
  if (get_global_id(0) != 0) return;
  ((global size_t*)report)[0] = first ? (size_t)first : 0;  // NULL need not be the number 0
  ((global size_t*)report)[1] = second ? (size_t)second : 0;
}

// Copies words from a `constant` parameter.
__attribute__((vec_type_hint(uint4))) kernel void copy_constants(constant uint* source, global uint* destination,
                                                                 uint count) {
  if (get_global_id(0) < count) destination[get_global_id(0)] = source[get_global_id(0)];
}

// Reverses the order of each work-group's values, which takes local memory and a barrier.
__attribute__((vec_type_hint(uint4))) kernel void reverse_in_groups(global const uint* source, local uint* exchange,
                                                                    global uint* destination) {
  const size_t size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  const size_t item = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
  const size_t group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
  exchange[item] = source[group * size + item];
  barrier(CLK_LOCAL_MEM_FENCE);
  destination[group * size + item] = exchange[size - 1 - item];
}
