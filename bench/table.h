// The results of a run, for people and for programs.
#pragma once

#include "measure.h"

#include <stdio.h>

enum { MAX_PEERS = 24 };

typedef Result Row[MAX_PEERS];

// Tab-separated values. A line that starts with # names a peer's device.
void write_heading(FILE *file);
void write_result(FILE *file, const Case *what, const Peer *peer, const Result *result);
// A table for each section, with ratios to its first column, and then the failures.
void print_tables(const Case *cases, size_t case_count, const Peer *peers, size_t peer_count,
                  Row *rows);
void print_failures(const Case *cases, size_t case_count, const Peer *peers, size_t peer_count,
                    Row *rows);
