// Small helpers over cJSON, for --json.
#pragma once

#include "common.h"

#include <cJSON.h>

// An empty object. Like all else, it and what is added to it last until the process ends.
cJSON *json_new(void);
cJSON *json_append_object(cJSON *array);
void json_add_count(cJSON *object, const char *key, uint64_t count);
void json_add_triple(cJSON *object, const char *key, const uint32_t *values);
void json_add_features(cJSON *object, uint64_t features);
void json_print(const cJSON *object);
