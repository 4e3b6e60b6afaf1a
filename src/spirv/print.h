// A module as text for people to read. docs/extending.md describes the text.
#pragma once

#include "base/text.h"
#include "spirv/module.h"

#define PRINTED_MARK "  <-- HERE"

// It takes a module that fails the verifier too, and marks the line of `marked` unless that is
// NULL.
void print_module(Text *text, Module *module, const Inst *marked);
