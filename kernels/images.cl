// needs: images

// Copies range.z bytes, from byte range.x of the memory to byte range.y of an image of four bytes a pixel.
kernel void write_pixels(global const uchar4* source, write_only image1d_buffer_t image, uint4 range) {
  const uint pixel = get_global_id(0);
  if (pixel < range.z / 4) write_imageui(image, (int)(range.y / 4 + pixel), convert_uint4(source[range.x / 4 + pixel]));
}

// Copies range.z bytes, from byte range.x of an image of four bytes a pixel to byte range.y of the memory.
kernel void read_pixels(read_only image1d_buffer_t image, global uchar4* destination, uint4 range) {
  const uint pixel = get_global_id(0);
  if (pixel < range.z / 4) {
    destination[range.y / 4 + pixel] = convert_uchar4(read_imageui(image, (int)(range.x / 4 + pixel)));
  }
}
