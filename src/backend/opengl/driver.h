// EGL, opened at run time, and the functions that Shoal takes from it.
#pragma once

#include "backend/backend.h"

#define EGL_EGL_PROTOTYPES 0
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

#define OPENGL_DRIVER_ADVICE "your GPU's OpenGL driver, or libegl-mesa0"

#define EGL_FUNCTIONS(X) \
    X(BindAPI, BINDAPI) \
    X(ChooseConfig, CHOOSECONFIG) \
    X(CreateContext, CREATECONTEXT) \
    X(CreatePbufferSurface, CREATEPBUFFERSURFACE) \
    X(DestroyContext, DESTROYCONTEXT) \
    X(DestroySurface, DESTROYSURFACE) \
    X(GetDisplay, GETDISPLAY) \
    X(GetError, GETERROR) \
    X(GetProcAddress, GETPROCADDRESS) \
    X(Initialize, INITIALIZE) \
    X(MakeCurrent, MAKECURRENT) \
    X(QueryString, QUERYSTRING) \
    X(ReleaseThread, RELEASETHREAD)

// A function may be called only where the context's version or extensions include it.
#define GL_FUNCTIONS(X) \
    X(ActiveTexture, ACTIVETEXTURE) \
    X(AttachShader, ATTACHSHADER) \
    X(BeginTransformFeedback, BEGINTRANSFORMFEEDBACK) \
    X(BindBuffer, BINDBUFFER) \
    X(BindBufferRange, BINDBUFFERRANGE) \
    X(BindFramebuffer, BINDFRAMEBUFFER) \
    X(BindImageTexture, BINDIMAGETEXTURE) \
    X(BindRenderbuffer, BINDRENDERBUFFER) \
    X(BindTexture, BINDTEXTURE) \
    X(BindVertexArray, BINDVERTEXARRAY) \
    X(BufferData, BUFFERDATA) \
    X(BufferStorage, BUFFERSTORAGE) \
    X(BufferSubData, BUFFERSUBDATA) \
    X(ClearBufferSubData, CLEARBUFFERSUBDATA) \
    X(ClientWaitSync, CLIENTWAITSYNC) \
    X(CompileShader, COMPILESHADER) \
    X(CopyBufferSubData, COPYBUFFERSUBDATA) \
    X(CreateProgram, CREATEPROGRAM) \
    X(CreateShader, CREATESHADER) \
    X(DeleteBuffers, DELETEBUFFERS) \
    X(DeleteProgram, DELETEPROGRAM) \
    X(DeleteShader, DELETESHADER) \
    X(DeleteSync, DELETESYNC) \
    X(DispatchCompute, DISPATCHCOMPUTE) \
    X(DispatchComputeIndirect, DISPATCHCOMPUTEINDIRECT) \
    X(DrawArrays, DRAWARRAYS) \
    X(Enable, ENABLE) \
    X(EndTransformFeedback, ENDTRANSFORMFEEDBACK) \
    X(FenceSync, FENCESYNC) \
    X(Finish, FINISH) \
    X(Flush, FLUSH) \
    X(FramebufferRenderbuffer, FRAMEBUFFERRENDERBUFFER) \
    X(GenBuffers, GENBUFFERS) \
    X(GenFramebuffers, GENFRAMEBUFFERS) \
    X(GenQueries, GENQUERIES) \
    X(GenRenderbuffers, GENRENDERBUFFERS) \
    X(GenTextures, GENTEXTURES) \
    X(GenVertexArrays, GENVERTEXARRAYS) \
    X(GetError, GETERROR) \
    X(GetGraphicsResetStatus, GETGRAPHICSRESETSTATUS) \
    X(GetInteger64v, GETINTEGER64V) \
    X(GetIntegeri_v, GETINTEGERI_V) \
    X(GetProgramBinary, GETPROGRAMBINARY) \
    X(GetProgramInfoLog, GETPROGRAMINFOLOG) \
    X(GetProgramiv, GETPROGRAMIV) \
    X(GetQueryObjectui64v, GETQUERYOBJECTUI64V) \
    X(GetShaderInfoLog, GETSHADERINFOLOG) \
    X(GetShaderiv, GETSHADERIV) \
    X(GetString, GETSTRING) \
    X(GetStringi, GETSTRINGI) \
    X(GetUniformLocation, GETUNIFORMLOCATION) \
    X(LinkProgram, LINKPROGRAM) \
    X(MapBufferRange, MAPBUFFERRANGE) \
    X(MemoryBarrier, MEMORYBARRIER) \
    X(ObjectLabel, OBJECTLABEL) \
    X(ProgramBinary, PROGRAMBINARY) \
    X(ProgramParameteri, PROGRAMPARAMETERI) \
    X(QueryCounter, QUERYCOUNTER) \
    X(RenderbufferStorage, RENDERBUFFERSTORAGE) \
    X(ShaderSource, SHADERSOURCE) \
    X(TexBuffer, TEXBUFFER) \
    X(TexImage2D, TEXIMAGE2D) \
    X(TexParameteri, TEXPARAMETERI) \
    X(TexSubImage2D, TEXSUBIMAGE2D) \
    X(TransformFeedbackVaryings, TRANSFORMFEEDBACKVARYINGS) \
    X(Uniform1i, UNIFORM1I) \
    X(Uniform4uiv, UNIFORM4UIV) \
    X(UnmapBuffer, UNMAPBUFFER) \
    X(UseProgram, USEPROGRAM)

#undef MemoryBarrier // a macro of Windows

typedef struct EglFunctions {
#define DECLARE(name, NAME) PFNEGL##NAME##PROC name;
    EGL_FUNCTIONS(DECLARE)
#undef DECLARE
} EglFunctions;

typedef struct GlFunctions {
#define DECLARE(name, NAME) PFNGL##NAME##PROC name;
    GL_FUNCTIONS(DECLARE)
#undef DECLARE
} GlFunctions;

typedef struct GlDriver {
    EglFunctions egl;
    EGLDisplay displays[MAX_ADAPTERS]; // one for each adapter
    struct GlDevice *spare; // the first adapter's, opened to describe it and not yet asked for
} GlDriver;

// `action` completes "OpenGL could not ...".
shoal_status opengl_fail(GLenum error, const char *action);

// These two need a current context.
void opengl_load_functions(const EglFunctions *egl, bool embedded, GlFunctions *gl);
// Takes the errors since the last check.
shoal_status opengl_check(const GlFunctions *gl, const char *action);
