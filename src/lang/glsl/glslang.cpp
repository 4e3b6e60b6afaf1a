#include "lang/glsl/glslang.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

namespace {

// The device's own limits are checked at launch, and Shoal has none on bindings or attributes.
TBuiltInResource generous_limits() {
    TBuiltInResource limits = *GetDefaultResources();
    limits.maxComputeWorkGroupSizeZ = limits.maxComputeWorkGroupSizeX;
    limits.maxAtomicCounterBindings = limits.maxCombinedTextureImageUnits = 1024;
    return limits;
}

GlslangOutcome finish(const GlslangJob *job, GlslangOutcome outcome, const std::string &text) {
    return job->deliver(job->state, Bytes{text.data(), text.size()}) ? outcome : GLSLANG_NO_MEMORY;
}

GlslangOutcome generate(const GlslangJob *job, const glslang::TIntermediate &tree) {
    std::vector<unsigned> words;
    spv::SpvBuildLogger logger;
    glslang::SpvOptions options;
    options.generateDebugInfo = true;
    glslang::GlslangToSpv(tree, words, &logger, &options);
    std::string log = logger.getAllMessages();
    if (log.find("error: ") != std::string::npos || log.find("Missing ") != std::string::npos)
        return finish(job, GLSLANG_REFUSED, log);
    Bytes module = {words.data(), words.size() * sizeof words[0]};
    return job->deliver(job->state, module) ? GLSLANG_DONE : GLSLANG_NO_MEMORY;
}

GlslangOutcome run(const GlslangJob *job) {
    static const bool started = glslang::InitializeProcess();
    if (!started)
        return GLSLANG_NO_MEMORY;
    EShLanguage stage = job->vertex ? EShLangVertex : EShLangCompute;
    glslang::EShClient client = job->vulkan ? glslang::EShClientVulkan : glslang::EShClientOpenGL;
    glslang::TShader shader(stage);
    shader.setStrings(&job->text, 1);
    shader.setEnvInput(glslang::EShSourceGlsl, stage, client, 100);
    shader.setEnvClient(client,
                        job->vulkan ? glslang::EShTargetVulkan_1_1 : glslang::EShTargetOpenGL_450);
    shader.setEnvTarget(glslang::EShTargetSpv,
                        job->newer_spirv ? glslang::EShTargetSpv_1_5 : glslang::EShTargetSpv_1_3);
    // These only excuse a missing binding or location; Shoal numbers them itself.
    shader.setAutoMapBindings(true);
    shader.setAutoMapLocations(true);

    TBuiltInResource limits = generous_limits();
    glslang::TShader::ForbidIncluder includer;
    EShMessages rules = EShMsgSuppressWarnings;
    if (job->only_preprocess) {
        std::string text;
        if (!shader.preprocess(&limits, 460, ECoreProfile, false, false, rules, &text, includer))
            return finish(job, GLSLANG_REFUSED, shader.getInfoLog());
        return finish(job, GLSLANG_DONE, text);
    }
    if (!shader.parse(&limits, 460, ECoreProfile, false, false, rules, includer))
        return finish(job, GLSLANG_REFUSED, shader.getInfoLog());
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(rules))
        return finish(job, GLSLANG_REFUSED, program.getInfoLog());
    return generate(job, *program.getIntermediate(stage));
}

} // namespace

GlslangOutcome glslang_run(const GlslangJob *job) {
    try {
        return run(job);
    } catch (const std::exception &) {
        return GLSLANG_NO_MEMORY;
    }
}
