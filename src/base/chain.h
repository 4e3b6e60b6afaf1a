// A doubly linked list whose links live in its members. Zero is an empty chain.
#pragma once

#include "base/base.h"

typedef struct Link {
    struct Link *previous, *next;
} Link;

typedef struct Chain {
    Link *first, *last;
} Chain;

// The struct whose `member` is this link, which is not NULL.
#define OWNER(link, Type, member) ((Type *)((char *)(link)-offsetof(Type, member)))

static inline void chain_remove(Chain *chain, Link *link) {
    *(link->previous ? &link->previous->next : &chain->first) = link->next;
    *(link->next ? &link->next->previous : &chain->last) = link->previous;
}

static inline void chain_insert(Chain *chain, Link *link, bool first) {
    link->previous = first ? NULL : chain->last;
    link->next = first ? chain->first : NULL;
    *(link->previous ? &link->previous->next : &chain->first) = link;
    *(link->next ? &link->next->previous : &chain->last) = link;
}
