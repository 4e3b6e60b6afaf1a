#include "backend/opengl/cross.h"

#include <spirv_glsl.hpp>

#include <cstring>

bool cross_compile(const uint32_t *words, size_t count, const CrossOptions *options, char **text) {
    try {
        spirv_cross::CompilerGLSL compiler(words, count);
        spirv_cross::CompilerGLSL::Options settings;
        settings.version = options->version;
        settings.es = options->embedded;
        // Only so does it write GL_KHR_shader_subgroup's functions. Nothing else that Vulkan
        // spells differently is left in the module.
        settings.vulkan_semantics = options->subgroups;
        // In OpenGL ES some functions have results of low precision, which would spread through an
        // expression.
        settings.force_temporary = options->embedded;
        settings.enable_420pack_extension = false;
        compiler.set_common_options(settings);
        compiler.add_header_line(options->preamble);
        *text = strdup(compiler.compile().c_str());
        return true;
    } catch (const std::bad_alloc &) {
        *text = nullptr;
    } catch (const std::exception &failure) {
        *text = strdup(failure.what());
    }
    return false;
}
