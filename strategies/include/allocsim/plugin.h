/* The interface through which a shared library is an allocsim strategy: -s plugin:path=./libmine.so
 *
 * A plugin defines allocsim_plugin_entry, and links with nothing of allocsim's. It places blocks in segments that it
 * gets from the host. No device memory exists, so it must keep its books elsewhere. Sizes are bytes.
 *
 * Later releases load plugins of every earlier version. Under one version, only allocsim_host may gain members, at its
 * end. Callbacks must not throw. This header is C99 and C++. */
#ifndef ALLOCSIM_PLUGIN_H
#define ALLOCSIM_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ALLOCSIM_PLUGIN_VERSION 2

/* A point on a queue's timeline. A frontier is a list of them: freed bytes are busy until every one is reached. */
typedef struct allocsim_point {
    uint64_t value;
    uint32_t queue;
} allocsim_point;

typedef struct allocsim_segment {
    /* From 0 in order of success, and never used again. */
    uint32_t id;
    uint64_t address;
    uint64_t size;
} allocsim_segment;

/* The device, the queues and the settings. It lasts from create until destroy, and is for the calling thread only. */
typedef struct allocsim_host allocsim_host;
struct allocsim_host {
    void* internal;
    /* In whole pages, and at most the plugin's largest_capacity. A segment counts against it rounded up to page_size.
     */
    uint64_t capacity;
    uint64_t page_size;
    /* Every queue's number is below this. */
    uint32_t queue_count;

    /* A declared parameter: its number (0 or 1 for a flag, the position of a choice), or its text. */
    uint64_t (*number)(const allocsim_host* host, const char* parameter);
    const char* (*text)(const allocsim_host* host, const char* parameter);

    /* Each returns false if the device refuses. A segment of reserve_addresses has memory only where it is mapped. */
    bool (*reserve)(const allocsim_host* host, uint64_t size, allocsim_segment* segment);
    bool (*reserve_addresses)(const allocsim_host* host, uint64_t size, allocsim_segment* segment);
    bool (*map)(const allocsim_host* host, uint32_t segment, uint64_t offset, uint64_t size);
    /* Both synchronise: the bytes are no longer busy. */
    void (*unmap)(const allocsim_host* host, uint32_t segment, uint64_t offset, uint64_t size);
    void (*release)(const allocsim_host* host, uint32_t segment);

    bool (*is_reached)(const allocsim_host* host, allocsim_point point);
    /* Whether work on the queue follows the point: it is reached, it is the queue's own, or the queue waited for it. */
    bool (*is_safe)(const allocsim_host* host, allocsim_point point, uint32_t queue);
    /* Makes later work on the queue wait for the point. */
    void (*wait)(const allocsim_host* host, uint32_t queue, allocsim_point point);

    /* For create, before it returns NULL: the reason that the user will see. The text is copied. */
    void (*refuse)(const allocsim_host* host, const char* reason);
};

typedef struct allocsim_request {
    /* Anything from 0 to 2^64 - 1. */
    uint64_t size;
    /* Positive, and not always a power of two. The block's offset must be a multiple of it. */
    uint64_t align;
    uint32_t queue;
    /* 0 for the default pool. Of others only the identity matters. */
    uint32_t pool;
} allocsim_request;

typedef struct allocsim_block {
    uint32_t segment;
    uint64_t offset;
    uint64_t length;
    /* The plugin's own, such as a pointer to its record of the block. */
    uintptr_t handle;
} allocsim_block;

typedef enum allocsim_status {
    ALLOCSIM_OK = 0,
    /* The host may wait for busy bytes and ask again. */
    ALLOCSIM_OUT_OF_MEMORY = 1,
    /* A ceiling of the plugin's own, below the capacity, refuses it. */
    ALLOCSIM_OVER_LIMIT = 2,
    /* The plugin cannot express it, as with zero bytes or an alignment that it lacks. */
    ALLOCSIM_REJECTED = 3
} allocsim_status;

/* When a free reaches the plugin. */
typedef enum allocsim_understands {
    /* Once all of its frontier is reached, so the plugin can ignore queues. */
    ALLOCSIM_UNDERSTANDS_NOTHING = 0,
    /* Once all is reached but the points on the receiving queue. Another queue must wait before it has the bytes. */
    ALLOCSIM_UNDERSTANDS_STREAM_ORDER = 1,
    /* At once. The plugin must keep the bytes from any queue for which a point is not safe. */
    ALLOCSIM_UNDERSTANDS_FRONTIERS = 2
} allocsim_understands;

/* It reserves the whole capacity as segment 0, so its footprint is the bytes that it ever granted. */
#define ALLOCSIM_FIXED_RANGE 1U
/* With no block live or busy, it serves any request that a new heap serves. The fuzzer checks this. */
#define ALLOCSIM_RECOVERS 2U
/* Heaps share no state, so several may run at once, each on its own thread. */
#define ALLOCSIM_THREAD_SAFE 4U
/* By design a call takes time in proportion to the blocks, as in a walk of a list. The fuzzer then accepts that. */
#define ALLOCSIM_LINEAR 8U

typedef enum allocsim_kind {
    /* A number that users may write with a unit, such as 64MiB. */
    ALLOCSIM_SIZE = 0,
    ALLOCSIM_COUNT = 1,
    ALLOCSIM_FLAG = 2,
    ALLOCSIM_CHOICE = 3,
    /* From 0 to 1. Read it as text. */
    ALLOCSIM_FRACTION = 4,
    ALLOCSIM_TEXT = 5
} allocsim_kind;

#define ALLOCSIM_POWER_OF_TWO 1U
/* The fuzzer may vary it, unless the user sets it. */
#define ALLOCSIM_FUZZABLE 2U
/* A search for better settings may vary it. */
#define ALLOCSIM_TUNABLE 4U

typedef struct allocsim_parameter {
    const char* name;
    allocsim_kind kind;
    /* As a user would write it. */
    const char* default_value;
    const char* help;
    /* Of a size or a count. A max of 0 is none. */
    uint64_t min;
    uint64_t max;
    /* Of a choice, separated by '|'. */
    const char* choices;
    uint32_t flags;
} allocsim_parameter;

typedef struct allocsim_plugin {
    /* ALLOCSIM_PLUGIN_VERSION. It comes first in every version. */
    uint32_t version;
    const char* summary;
    allocsim_understands understands;
    uint32_t flags;
    const allocsim_parameter* parameters;
    size_t parameter_count;

    /* Returns a new heap, or NULL if the settings or the device do not suit. */
    void* (*create)(const allocsim_host* host);
    /* Blocks may still be live, and segments need not be released. */
    void (*destroy)(void* heap);
    /* Fills in the block if it returns ALLOCSIM_OK. */
    allocsim_status (*allocate)(void* heap, const allocsim_request* request, allocsim_block* block);
    /* Gets the block as allocate gave it, and the queue that the free names. The frontier lasts until it returns. */
    void (*deallocate)(void* heap, const allocsim_block* block, uint32_t queue, const allocsim_point* frontier,
                       size_t frontier_length);
    /* May be NULL. The program asks for idle memory to be given back. */
    void (*trim)(void* heap);
    /* May be NULL. Under stream order: the queue whose list will take the block, if not the one that frees it. */
    uint32_t (*receiving_queue)(void* heap, const allocsim_block* block, uint32_t freeing_queue);

    /* The most bytes that a heap can manage, as with 32-bit offsets; 0 is no limit. Of a larger device it gets this
     * much. */
    uint64_t largest_capacity;
} allocsim_plugin;

/* The description must last as long as the library is loaded. */
__attribute__((visibility("default"))) const allocsim_plugin* allocsim_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
