shoal_add_folders(lang/builder)
