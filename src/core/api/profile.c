// Profiles, and the state of tuning.
#include "core/device/profile.h"
#include "core/api/api.h"
#include "core/kernel/tuning.h"

static shoal_status check_profiling(const shoal_context *context, bool wanted) {
    TRY(drivers_check_process());
    if (context->profile_path)
        return FAIL(SHOAL_ERROR_USAGE, "SHOAL_PROFILE is profiling the whole program; unset it");
    if (context->profiling == wanted)
        return SHOAL_OK;
    return FAIL(SHOAL_ERROR_USAGE, wanted ? "no profile has been started"
                                          : "a profile has been started already; stop it first");
}

shoal_status shoal_profile_start(shoal_context *context) {
    TRY(context_resolve(&context, NULL));
    shoal_status status = check_profiling(context, false);
    return context_report(context, status ? status : profile_start(context));
}

shoal_status shoal_profile_stop(shoal_context *context, shoal_profile **profile) {
    if (!profile)
        return context_report(context, FAIL_NULL("the result"));
    *profile = NULL;
    TRY(context_resolve(&context, NULL));
    shoal_status status = check_profiling(context, true);
    return context_report(context, status ? status : profile_stop(context, profile));
}

void shoal_profile_destroy(shoal_profile *profile) {
    profile_destroy(profile);
}

bool shoal_kernel_is_tuning(shoal_kernel *kernel) {
    return kernel && !drivers_check_process() && kernel_is_tuning(kernel);
}
