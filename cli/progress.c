#include "progress.h"

#include "system.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

static struct {
    pthread_mutex_t mutex;
    const char *action, *subject; // no action, no line
    double start;
    int percent;
    bool started, shown;
} line = {PTHREAD_MUTEX_INITIALIZER};

static void draw(void) {
    double seconds = shoal_clock() - line.start;
    if (!line.action || seconds < 0.5)
        return;
    char text[256], part[16] = "";
    if (line.percent >= 0)
        snprintf(part, sizeof part, " %d%%", line.percent);
    snprintf(text, sizeof text, "[%.1f s] %s%s %s", seconds, line.action, part, line.subject);
    // A line that wrapped could not be erased.
    fprintf(stderr, "\r%.*s\033[K", (int)terminal_width() - 1, text);
    line.shown = true;
}

static void *keep_drawing(void *unused) {
    for (;;) {
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
        pthread_mutex_lock(&line.mutex);
        draw();
        pthread_mutex_unlock(&line.mutex);
    }
    return unused;
}

void progress_stage(const char *action, const char *subject) {
    pthread_mutex_lock(&line.mutex);
    line.action = action;
    line.subject = subject;
    line.percent = -1;
    if (!line.started) {
        line.started = true;
        line.start = shoal_clock();
        pthread_t thread;
        if (terminal_width() && pthread_create(&thread, NULL, keep_drawing, NULL) == 0)
            pthread_detach(thread);
    }
    pthread_mutex_unlock(&line.mutex);
}

void progress_part(uint64_t done, uint64_t total) {
    pthread_mutex_lock(&line.mutex);
    line.percent = total ? (int)(100.0 * (double)done / (double)total) : -1;
    pthread_mutex_unlock(&line.mutex);
}

void progress_end(void) {
    pthread_mutex_lock(&line.mutex);
    if (line.shown)
        fputs("\r\033[K", stderr);
    line.action = NULL;
    line.shown = false;
    pthread_mutex_unlock(&line.mutex);
}
