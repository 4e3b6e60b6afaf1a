// The command's manifest makes UTF-8 its code page, so its arguments and the C library's paths are
// in that.
#include "system.h"

#include "os/windows/wide.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static UINT console_code_page;

static void restore_console(void) {
    SetConsoleOutputCP(console_code_page);
}

void system_start(void) {
    _fmode = _O_BINARY;
    for (int stream = 0; stream < 3; stream++)
        _setmode(stream, _O_BINARY);
    console_code_page = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
}

// The manifest declares Windows 10, without which this would give the version of Windows 8.
const char *system_description(void) {
    OSVERSIONINFOW version = {sizeof version};
    GetVersionExW(&version);
    return format("Windows %lu.%lu.%lu", version.dwMajorVersion, version.dwMinorVersion,
                  version.dwBuildNumber);
}

void set_variable(const char *name, const char *value) {
    SetEnvironmentVariableA(name, value);
}

// A console takes the codes that erase a line only once it is asked to.
unsigned terminal_width(void) {
    HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
    CONSOLE_SCREEN_BUFFER_INFO screen;
    DWORD mode;
    bool takes_codes = GetConsoleMode(console, &mode) &&
                       SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    return takes_codes && GetConsoleScreenBufferInfo(console, &screen) ? screen.dwSize.X : 0;
}

// Windows cannot replace a file while it is mapped, and an input may be an output too.
void *map_file(int file, size_t size) {
    (void)file, (void)size;
    return NULL;
}

static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *facts) {
    HANDLE file = open_shared(path, 0, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    bool found = GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, facts);
    CloseHandle(file);
    return found;
}

bool is_same_file(const char *path, const char *other_path) {
    BY_HANDLE_FILE_INFORMATION one, other;
    return identify(path, &one) && identify(other_path, &other) &&
           one.dwVolumeSerialNumber == other.dwVolumeSerialNumber &&
           one.nFileIndexHigh == other.nFileIndexHigh && one.nFileIndexLow == other.nFileIndexLow;
}

// Large pages need a privilege that users do not have.
void prefer_huge_pages(char *data, size_t size) {
    (void)data, (void)size;
}

static void (*before_ending)(void);

static BOOL WINAPI end_by_event(DWORD event) {
    (void)event;
    before_ending();
    restore_console();
    return FALSE; // so that the system's own handler ends the process
}

void watch_for_endings(void (*clean_up)(void)) {
    bool watching = before_ending;
    before_ending = clean_up;
    if (!watching)
        SetConsoleCtrlHandler(end_by_event, TRUE);
}

static const char *crash_message;

static LONG WINAPI report_crash(EXCEPTION_POINTERS *exception) {
    if (exception->ExceptionRecord->ExceptionCode == EXCEPTION_ACCESS_VIOLATION) {
        _write(2, crash_message, (unsigned)strlen(crash_message));
        TerminateProcess(GetCurrentProcess(), EXIT_FAULT);
    }
    return EXCEPTION_CONTINUE_SEARCH;
}

void explain_crashes(const char *message) {
    if (message)
        crash_message = message;
    SetUnhandledExceptionFilter(message ? report_crash : NULL);
}
