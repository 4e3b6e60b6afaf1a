// Times the built-in operations from C, beside CUB. operations.py runs it.
//
//     shoal-bench-operations SECONDS LIBRARY CASE... [LIBRARY CASE...]
//
// A library is "shoal", "shoal-DEVICE" or "CUB". A case is JOB:N, for 2^N words that stay on the
// device, or JOB:N:host, for a round trip. Each is sampled for about that many seconds, and then
// checked. A line gives the case, the library and the median time of one call.
#include "library.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES = 64, MOST_CALLS = 200, LARGEST_POWER = 28 };

typedef struct Trial {
    Job job;
    size_t count;
    bool on_host;
} Trial;

static uint32_t *words, *result;

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

static bool read_trial(const char *text, Trial *trial) {
    static const char *const names[] = {"sum:", "scan:", "select:", "histogram:", "sort:"};
    for (Job job = SUM; job <= SORT; job++) {
        if (strncmp(text, names[job], strlen(names[job])) != 0)
            continue;
        char *end;
        unsigned long power = strtoul(text + strlen(names[job]), &end, 10);
        if (power > LARGEST_POWER || (*end && (strcmp(end, ":host") != 0 || job == SELECT)))
            fail("there is no case %s", text);
        *trial = (Trial){job, (size_t)1 << power, *end != 0};
        return true;
    }
    return false;
}

// ---- Checking ----

static bool has_bins(size_t count) {
    uint32_t bins[BINS] = {0};
#pragma omp parallel for reduction(+ : bins)
    for (size_t i = 0; i < count; i++)
        for (int shift = 0; shift < 32; shift += 8)
            bins[words[i] >> shift & 255]++;
    return memcmp(bins, result, sizeof bins) == 0;
}

// It is in order, and a sum of hashes says that it has the same words.
static bool is_sorted(size_t count) {
    uint64_t difference = 0, descents = 0;
#pragma omp parallel for reduction(+ : difference, descents)
    for (size_t i = 0; i < count; i++) {
        difference += (uint64_t)random_word(words[i]) - random_word(result[i]);
        descents += i && result[i - 1] > result[i];
    }
    return !difference && !descents;
}

static bool is_right(Trial trial, uint32_t kept) {
    uint32_t total = 0, wrong = 0;
    switch (trial.job) {
    case SUM:
#pragma omp parallel for reduction(+ : total)
        for (size_t i = 0; i < trial.count; i++)
            total += words[i];
        return total == result[0];
    case SCAN:
#pragma omp parallel for reduction(| : wrong)
        for (size_t i = 0; i < trial.count; i++)
            wrong |= result[i] ^ (words[i] + (i ? result[i - 1] : 0));
        return !wrong;
    case SELECT:
        for (size_t i = 0; i < trial.count; i++) {
            uint32_t is_kept = words[i] < SELECTED_BELOW;
            wrong |= is_kept & (result[total] != words[i]);
            total += is_kept;
        }
        return !wrong && total == kept;
    case HISTOGRAM:
        return has_bins(trial.count);
    default:
        return is_sorted(trial.count);
    }
}

// ---- Timing ----

static double sample(const Library *library, Trial trial, unsigned calls) {
    double start = shoal_clock();
    for (unsigned i = 0; i < calls; i++) {
        if (trial.on_host)
            library->round_trip(trial.job, words, result, trial.count);
        else
            library->start(trial.job, trial.count);
    }
    library->wait();
    return (shoal_clock() - start) / calls;
}

static int by_time(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// A sample of resident work has enough calls to hide the wait that ends it.
static double measure(const Library *library, Trial trial, double seconds) {
    sample(library, trial, 1);
    double times[MOST_SAMPLES], fitting = seconds / 4 / sample(library, trial, 1);
    unsigned calls = trial.on_host ? 1 : fitting < MOST_CALLS ? 1 + (unsigned)fitting : MOST_CALLS;
    unsigned count = 0;
    for (double end = shoal_clock() + seconds;
         count < 3 || (count < MOST_SAMPLES && shoal_clock() < end);)
        times[count++] = sample(library, trial, calls);
    qsort(times, count, sizeof *times, by_time);
    return times[count / 2];
}

static const Library *open_library(const char *name, size_t count) {
    const Library *library = strncmp(name, "shoal", 5) == 0 ? &shoal_library : NULL;
#ifdef HAS_CUB
    if (strcmp(name, "CUB") == 0)
        library = &cub_library;
#endif
    const char *dash = strchr(name, '-');
    return library && library->open(dash ? dash + 1 : NULL, words, count) ? library : NULL;
}

int main(int argc, char **argv) {
    if (argc < 4)
        fail("usage: shoal-bench-operations SECONDS LIBRARY CASE...");
    Trial trial;
    size_t most = BINS;
    for (int i = 2; i < argc; i++)
        if (read_trial(argv[i], &trial) && trial.count > most)
            most = trial.count;
    words = allocate(most * sizeof *words);
    result = allocate(most * sizeof *result);
#pragma omp parallel for
    for (size_t i = 0; i < most; i++)
        words[i] = result[i] = random_word(i);

    const Library *library = NULL;
    const char *name = NULL;
    for (int i = 2; i < argc; i++) {
        if (!read_trial(argv[i], &trial)) {
            if (library)
                library->close();
            library = open_library(name = argv[i], most);
        } else if (library) {
            double seconds = measure(library, trial, strtod(argv[1], NULL));
            uint32_t kept =
                trial.on_host ? 0 : library->read(result, result_length(trial.job, trial.count));
            if (!is_right(trial, kept))
                fail("%s gives the wrong result for %s", name, argv[i]);
            printf("%s\t%s\t%g\n", argv[i], name, seconds);
        }
    }
    free(words);
    free(result);
    return 0;
}
