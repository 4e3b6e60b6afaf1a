// Linked into the tests under AddressSanitizer. Vulkan's loader unloads drivers and layers, whose
// own memory would then pass for nameless leaks.
__attribute__((weak)) int dlclose(void *library) {
    (void)library;
    return 0;
}
