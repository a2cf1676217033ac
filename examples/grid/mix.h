#pragma once

// Scrambles the bits of a number. It is inlined wherever it is called.
static inline unsigned mix(unsigned value) {
    value ^= value >> 15;
    value *= 0x2c1b3c6dU;
    value ^= value >> 12;
    return value + 1;
}
