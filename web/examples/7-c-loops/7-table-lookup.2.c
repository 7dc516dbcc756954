int bits(unsigned char byte) {
  static const char in_nibble[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
  return in_nibble[byte & 15] + in_nibble[byte >> 4];
}
