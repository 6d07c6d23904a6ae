# Only the readers and writers that the collector does not use need these.
LIBS_test_formats := -ljansson -lm
