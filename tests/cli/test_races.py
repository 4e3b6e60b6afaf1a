"""--races."""

LAUNCH = "run k.wgsl --threads 16 --size x=16 --out x=-"


def test_a_race_fails_the_run_and_names_both_threads(shoal, wgsl):
    wgsl("x[i / 2] = i;", x="array<u32>")
    shoal(LAUNCH)
    message = shoal(LAUNCH + " --races", status=1)
    assert "k.wgsl:3:" in message
    assert "data race on x[0]: thread (1, 0, 0) wrote it here, and thread (0, 0, 0)" in message


def test_a_nan_is_a_warning(shoal, wgsl):
    wgsl("x[i] = sqrt(14 - f32(i));", x="array<f32>")
    assert "made a NaN here, which thread (15, 0, 0) wrote to x[15]" in shoal(LAUNCH + " --races")
