shoal_add_folders(emit/wgsl)
