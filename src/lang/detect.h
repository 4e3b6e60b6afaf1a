// Telling a kernel's language.
#pragma once

#include "lang/source.h"

bool is_spirv(Bytes bytes);
// SHOAL_LANGUAGE_AUTO when the extension says nothing.
shoal_language language_of_name(const char *name);
// Fails, listing the candidates, when the text could be several languages or none.
shoal_language language_of_text(Arena *arena, const Source *source);
