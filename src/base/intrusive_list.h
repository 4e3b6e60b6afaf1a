// A doubly linked list whose links live in its members. Zero is an empty list.
#pragma once

#include "base/base.h"

typedef struct Link {
    struct Link *previous, *next;
} Link;

typedef struct IntrusiveList {
    Link *first, *last;
} IntrusiveList;

// The struct whose `member` is this link, which is not NULL.
#define OWNER(link, Type, member) ((Type *)((char *)(link)-offsetof(Type, member)))

static inline void list_remove(IntrusiveList *list, Link *link) {
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
}

static inline void list_insert(IntrusiveList *list, Link *link, bool first) {
    link->previous = first ? NULL : list->last;
    link->next = first ? list->first : NULL;
    *(link->previous ? &link->previous->next : &list->first) = link;
    *(link->next ? &link->next->previous : &list->last) = link;
}
