// Loops whose limits are known, for "asmheat doctor --self-test". The argument names the one to run.
// Each is a function of that name, and a comment marks its slow line with the cause.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LOOP __attribute__((noinline)) uint64_t

enum { SECONDS = 2, SMALL = 2048, FLIPS = 1 << 20, NODES = 1 << 21 };

struct node {
    struct node *next;
    char padding[56];
};

static struct node *volatile head;
static volatile uint64_t divisor = 1000003, sink;
static float terms[SMALL];
static unsigned char flips[FLIPS];

static uint64_t next_random(void) {
    static uint64_t state = 1;
    return (state = state * 6364136223846793005u + 1442695040888963407u) >> 33;
}

LOOP chase(void) {
    struct node *node = head;
    for (int step = 0; step < 100000; step++)
        node = node->next; // cause: memory
    head = node;
    return 0;
}

LOOP divide(void) {
    uint64_t by = divisor, value = sink;
    for (int step = 0; step < 1000000; step++)
        value = (value | (uint64_t)1 << 63) / by; // cause: divider
    return value;
}

LOOP accumulate(void) {
    float sum = 0;
    for (int round = 0; round < 100; round++)
        for (int index = 0; index < SMALL; index++)
            sum += terms[index]; // cause: chain
    return (uint64_t)sum;
}

LOOP guess(void) {
    for (int index = 0; index < FLIPS; index++)
        if (flips[index]) sink = index; // cause: branch
    return 0;
}

/** Sattolo's shuffle leaves one ring through all the nodes. */
static void link_nodes(void) {
    struct node *nodes = malloc(NODES * sizeof *nodes);
    if (!nodes) exit(1);
    for (int index = 0; index < NODES; index++) nodes[index].next = nodes + index;
    for (int index = NODES - 1; index > 0; index--) {
        struct node *other = nodes + next_random() % index, *next = other->next;
        other->next = nodes[index].next;
        nodes[index].next = next;
    }
    head = nodes;
}

int main(int count, char **words) {
    const char *name = count > 1 ? words[1] : "";
    uint64_t (*loop)(void) = !strcmp(name, "chase")    ? chase
                             : !strcmp(name, "divide") ? divide
                             : !strcmp(name, "guess")  ? guess
                                                       : accumulate;
    for (int index = 0; index < SMALL; index++) terms[index] = next_random() & 3;
    for (int index = 0; index < FLIPS; index++) flips[index] = next_random() & 1;
    if (loop == chase) link_nodes();
    for (clock_t end = clock() + SECONDS * CLOCKS_PER_SEC; clock() < end;) sink = loop();
    return 0;
}
