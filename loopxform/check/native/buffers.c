/* Fills and compares buffers that are too large for Python. `buffers.py` calls these functions. */
#include <math.h>
#include <stdint.h>
#include <string.h>

typedef int64_t word;
enum { INTEGER, F16, BF16, F32, F64 };
enum { TABLE_LANES = 1024, CHUNK = 1024 };

/* Picks each lane from a table by a hash of its position, so that the data has no period. */
void fill(char *to, word count, word size, const char *table, uint64_t seed) {
  for (word k = 0; k < count; k++) {
    uint64_t hash = (seed + k) * 0x9E3779B97F4A7C15u;
    hash = (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9u;
    const char *lane = table + (hash >> 32) % TABLE_LANES * size;
    if (size == 4) memcpy(to + 4 * k, lane, 4);
    else if (size == 8) memcpy(to + 8 * k, lane, 8);
    else memcpy(to + size * k, lane, size);
  }
}

static double number(const char *at, word kind) {
  double wide;
  float single;
  uint16_t half;
  if (kind == F64) return memcpy(&wide, at, 8), wide;
  if (kind == F32) return memcpy(&single, at, 4), single;
  memcpy(&half, at, 2);
  if (kind == BF16) return memcpy(&single, &(uint32_t){(uint32_t)half << 16}, 4), single;
  int exponent = half >> 10 & 31, mantissa = half & 1023;
  wide = exponent ? ldexp(1024 + mantissa, exponent - 25) : ldexp(mantissa, -24);
  if (exponent == 31) wide = mantissa ? NAN : INFINITY;
  return half >> 15 ? -wide : wide;
}

static int same(const char *a, const char *b, word size, word kind) {
  return !memcmp(a, b, size) || (kind && isnan(number(a, kind)) && isnan(number(b, kind)));
}

/* Returns the first lane that differs by more than is allowed, or -1.
 *
 * `noise` holds pairs of buffers, from runs that are equally right. A lane in which a pair differs
 * is ignored or, if floats have a tolerance, may differ by that much more. */
word first_difference(const char *old, const char *new, word count, word size, word kind,
                      double tolerance, word ignores_special, const char **noise, word pairs) {
  for (word k = 0; k < count; k++) {
    word at = k * size;
    if (k % CHUNK == 0 && count - k >= CHUNK && !memcmp(old + at, new + at, CHUNK * size)) {
      k += CHUNK - 1;
      continue;
    }
    if (same(old + at, new + at, size, kind)) continue;
    double slack = 0;
    for (word pair = 0; pair < pairs; pair++) {
      const char *a = noise[2 * pair] + at, *b = noise[2 * pair + 1] + at;
      if (!same(a, b, size, kind))
        slack += kind && tolerance ? fabs(number(a, kind) - number(b, kind)) : INFINITY;
    }
    if (!isfinite(slack)) continue;
    if (!kind || !ignores_special) return k;
    double was = number(old + at, kind), now = number(new + at, kind);
    if (isfinite(was) && !(fabs(now - was) <= tolerance * fmax(1, fabs(was)) + slack)) return k;
  }
  return -1;
}
