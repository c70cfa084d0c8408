/* What every example starts with. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <meshbuf.h>
#include <stdio.h>
#include <stdlib.h>

/* An example ends at its first failure; a game would go on without the model. */
static inline void check(MeshbufStatus status) {
    if (status != MESHBUF_OK) {
        fprintf(stderr, "%s\n", meshbufGetErrorMessage());
        exit(1);
    }
}

static inline void usage(int isRight, const char *text) {
    if (!isRight) {
        fprintf(stderr, "usage: %s\n", text);
        exit(2);
    }
}

#endif
