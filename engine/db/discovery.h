/* Finds databases for the tools: in a directory, or by name without a known molecule type. */
#pragma once

#include "engine/db/database.h"

typedef struct {
    char *path; /* without extension; starts with the searched directory */
    bool protein;
} sb_found_database;

typedef SB_ARRAY(sb_found_database) sb_found_databases;

typedef struct {
    const char *directory;
    const char *dbtype; /* "prot", "nucl", or "guess" for both */
    bool recursive;
    bool remove_redundant; /* omit the databases that a found alias file lists */
} sb_discovery_request;

/* Sets *found to the volumes and aliases, sorted by path. A missing directory has none. */
void sb_find_databases(const sb_discovery_request *request, sb_found_databases *found);
void sb_found_databases_release(sb_found_databases *found);

/* Returns the request for the databases `names`. A `dbtype` of "guess" tries protein first. */
sb_database_request sb_build_tool_request(const char *names, const char *dbtype);
