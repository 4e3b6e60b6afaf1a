#include "backend/opengl/cross.h"

#include <spirv_glsl.hpp>

#include <cstring>

namespace {
struct Compiler : spirv_cross::CompilerGLSL {
    Compiler(const uint32_t *words, size_t count) : CompilerGLSL(words, count) {
        // `precise` can stand only on a variable, and SPIRV-Cross makes none for the result of a
        // call. The driver would be free to take an fma apart.
        for (uint32_t id = 1; id < get_current_id_bound(); id++)
            if (has_decoration(id, spv::DecorationNoContraction))
                forced_temporaries.insert(id);
    }

    // SPIRV-Cross writes a load from an array out at each of its uses, which may be in a loop, and
    // NVIDIA's compiler does not move it back.
    void emit_instruction(const spirv_cross::Instruction &instruction) override {
        const uint32_t *operands = stream(instruction);
        if (instruction.op == spv::OpLoad &&
            maybe_get<spirv_cross::SPIRVariable>(operands[2]) == nullptr)
            forced_temporaries.insert(operands[1]);
        CompilerGLSL::emit_instruction(instruction);
    }

    // It would write the call inside `?:`, `&&` or `||`, where only some of the threads make it.
    void emit_subgroup_op(const spirv_cross::Instruction &instruction) override {
        forced_temporaries.insert(stream(instruction)[1]);
        CompilerGLSL::emit_subgroup_op(instruction);
    }
};
} // namespace

bool cross_compile(const uint32_t *words, size_t count, const CrossOptions *options, char **text) {
    try {
        Compiler compiler(words, count);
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
