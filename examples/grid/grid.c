// Adds up a large grid twice: along its rows, which the cache likes, and down its columns, which it does not.
#include <stdio.h>
#include <stdlib.h>

#include "mix.h"

enum { SIZE = 2048 };

static unsigned grid[SIZE][SIZE];

__attribute__((noinline)) void fill(unsigned seed) {
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++) {
            seed = mix(seed);
            grid[row][column] = seed;
        }
}

__attribute__((noinline)) unsigned sum_by_rows(void) {
    unsigned sum = 0;
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            sum += grid[row][column];
    return sum;
}

__attribute__((noinline)) unsigned sum_by_columns(void) {
    unsigned sum = 0;
    for (int column = 0; column < SIZE; column++)
        for (int row = 0; row < SIZE; row++) {
            unsigned cell = grid[row][column];
            sum += mix(cell);
        }
    return sum;
}

int main(int argc, char **argv) {
    int rounds = argc > 1 ? atoi(argv[1]) : 20;
    unsigned checksum = 0;
    for (int round = 1; round <= rounds; round++) {
        fill(round);
        checksum += sum_by_rows();
        checksum += sum_by_columns();
    }
    printf("checksum %u\n", checksum);
    return 0;
}
