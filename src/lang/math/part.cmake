shoal_add_folders(lang/math)
shoal_embed_wgsl(${CMAKE_CURRENT_LIST_DIR} math_sources.h)
