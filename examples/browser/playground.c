// The C half of the page: it runs a visitor's kernel, with one thread for each pixel of a picture.
#include <emscripten.h>
#include <shoal.h>
#include <stdio.h>

enum { SIZE = 512 };

static uint8_t pixels[SIZE * SIZE][4];
static char report[8192];

static void show_print(void *user, shoal_log_level level, const char *message) {
    (void)user;
    if (level == SHOAL_LOG_PRINT)
        puts(message);
}

static shoal_status launch(shoal_kernel *kernel, shoal_texture *picture) {
    shoal_ticket ticket;
    shoal_launch_options options = {sizeof options, .threads = {SIZE, SIZE}, .ticket = &ticket};
    double start = shoal_clock();
    shoal_status status = shoal_launch_with(kernel, &options, SHOAL_ARGS(SHOAL_TEXTURE(picture)));
    if (status || (status = shoal_texture_read(picture, NULL, pixels, NULL)))
        return status;
    const shoal_device_info *info = shoal_device_get_info(ticket.device);
    snprintf(report, sizeof report, "Compiled and ran in %.0f ms on %s (%s)",
             1e3 * (shoal_clock() - start), shoal_backend_name(info->backend), info->name);
    return SHOAL_OK;
}

// Gives the pixels, as red, green, blue and alpha; or NULL if the kernel fails.
EMSCRIPTEN_KEEPALIVE void *draw(const char *source) {
    shoal_kernel_options named = {sizeof named, .language = SHOAL_LANGUAGE_WGSL, .name = "kernel"};
    shoal_texture_options format = {sizeof format, .width = SIZE, .height = SIZE,
                                    .type = SHOAL_TYPE_U8};
    shoal_kernel *kernel = NULL;
    shoal_texture *picture = NULL;
    bool failed = shoal_set_log(NULL, show_print, NULL) ||
                  shoal_kernel_create(source, &named, &kernel) ||
                  shoal_texture_create(NULL, &format, &picture) || launch(kernel, picture);
    if (failed)
        snprintf(report, sizeof report, "%s", shoal_error());
    shoal_texture_destroy(picture);
    shoal_kernel_destroy(kernel);
    return failed ? NULL : pixels;
}

// Where the last kernel ran, or why it failed.
EMSCRIPTEN_KEEPALIVE const char *last_report(void) {
    return report;
}
