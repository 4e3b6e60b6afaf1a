shoal_add_folders(core/operations)
shoal_embed_wgsl(${CMAKE_CURRENT_LIST_DIR}/kernels operation_sources.h)
