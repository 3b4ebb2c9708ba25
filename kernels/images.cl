// needs: images

// As copy_bytes, between memory and an image of four bytes a pixel. Offsets and size are in bytes.
kernel void write_pixels(global const uchar4* source, write_only image1d_buffer_t image, uint4 range) {
  const uint pixel = get_global_id(0);
  if (pixel < range.z / 4) write_imageui(image, (int)(range.y / 4 + pixel), convert_uint4(source[range.x / 4 + pixel]));
}

kernel void read_pixels(read_only image1d_buffer_t image, global uchar4* destination, uint4 range) {
  const uint pixel = get_global_id(0);
  if (pixel < range.z / 4) {
    destination[range.y / 4 + pixel] = convert_uchar4(read_imageui(image, (int)(range.x / 4 + pixel)));
  }
}
