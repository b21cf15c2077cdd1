#include <stdlib.h>

void *shop_buffer(size_t bytes) {
  char *buffer = malloc(bytes);
  buffer[0] = 1;
  return buffer;
}
