// Copies range.z bytes, from offset range.x to offset range.y. Each work-item takes one stretch.
__attribute__((vec_type_hint(uint4))) kernel void copy_bytes(global const uchar* source, global uchar* destination,
                                                             uint4 range) {
  const uint share = (range.z / (uint)get_global_size(0) + 16) & ~15u;
  uint at = min((uint)get_global_id(0) * share, range.z);
  const uint end = min(at + share, range.z);
  source += range.x;
  destination += range.y;
  for (; at + 16 <= end; at += 16) vstore16(vload16(0, source + at), 0, destination + at);
  for (; at < end; ++at) destination[at] = source[at];
}
