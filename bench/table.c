#include "table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAME_WIDTH = 22, CELL_WIDTH = 17 };

void write_heading(FILE *file) {
    fputs("case\tpeer\tseconds\tspread\tsamples\tsize\tbytes\tpinned\terror\n", file);
}

void write_result(FILE *file, const Case *what, const Peer *peer, const Result *result) {
    fprintf(file, "%s\t%s\t%.6g\t%.3f\t%u\t%zu\t%" PRIu64 "\t%" PRIu64 "\t%.*s\n", what->name,
            peer->name, result->seconds, result->spread, result->samples, what->task.size,
            result->bytes, result->pinned, (int)strcspn(result->error, "\t\n"), result->error);
    fflush(file);
}

static void print_cell(const Result *result, const Result *first) {
    static const char *const units[] = {"s", "ms", "us"};
    double time = result->seconds;
    size_t unit = 0;
    for (; time < 1 && unit + 1 < COUNT_OF(units); unit++)
        time *= 1000;
    char cell[64];
    int length = snprintf(cell, sizeof cell, "%.4g %s", time, units[unit]);
    if (result != first && first->seconds > 0)
        snprintf(cell + length, sizeof cell - length, " %.2fx", result->seconds / first->seconds);
    printf(" %*s", CELL_WIDTH, result->seconds > 0 ? cell : *result->error ? "FAILED" : "");
}

static void print_mean(Row *rows, size_t count, size_t column, size_t first) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += log(rows[i][column].seconds / rows[i][first].seconds);
    if (column != first && isfinite(sum))
        printf(" %*.2fx", CELL_WIDTH - 1, exp(sum / (double)count));
    else
        printf(" %*s", CELL_WIDTH, "");
}

static void print_section(const Case *cases, size_t count, const Peer *peers, size_t peer_count,
                          Row *rows) {
    size_t columns[MAX_PEERS], width = 0;
    for (size_t p = 0; p < peer_count; p++) {
        bool used = false;
        for (size_t i = 0; i < count; i++)
            used |= rows[i][p].seconds > 0 || *rows[i][p].error;
        if (used)
            columns[width++] = p;
    }
    if (!width)
        return;
    int section = (int)strcspn(cases->name, "/");
    printf("\n%-*.*s", NAME_WIDTH, section, cases->name);
    for (size_t c = 0; c < width; c++)
        printf(" %*s", CELL_WIDTH, peers[columns[c]].name);
    for (size_t i = 0; i < count; i++) {
        printf("\n  %-*s", NAME_WIDTH - 2, cases[i].name + section + 1);
        for (size_t c = 0; c < width; c++)
            print_cell(&rows[i][columns[c]], &rows[i][columns[0]]);
    }
    if (count > 1 && width > 1) {
        printf("\n  %-*s", NAME_WIDTH - 2, "geometric mean");
        for (size_t c = 0; c < width; c++)
            print_mean(rows, count, columns[c], columns[0]);
    }
    puts("");
}

void print_tables(const Case *cases, size_t case_count, const Peer *peers, size_t peer_count,
                  Row *rows) {
    for (size_t first = 0, end = 0; first < case_count; first = end) {
        size_t prefix = strcspn(cases[first].name, "/") + 1;
        while (end < case_count && !strncmp(cases[first].name, cases[end].name, prefix))
            end++;
        print_section(cases + first, end - first, peers, peer_count, rows + first);
    }
    print_failures(cases, case_count, peers, peer_count, rows);
}

void print_failures(const Case *cases, size_t case_count, const Peer *peers, size_t peer_count,
                    Row *rows) {
    for (size_t i = 0; i < case_count; i++)
        for (size_t p = 0; p < peer_count; p++)
            if (*rows[i][p].error)
                printf("\n%s failed on %s: %s\n", cases[i].name, peers[p].name, rows[i][p].error);
}
