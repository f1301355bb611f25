/* Uses every member of version 1 of the interface. Each block is a segment, kept for the next request of its length. */
#include <allocsim/plugin.h>

#include <stdlib.h>
#include <string.h>

enum { kMostKept = 64 };

typedef struct Kept {
    allocsim_block block;
    allocsim_point busy_until;
} Kept;

typedef struct Heap {
    const allocsim_host* host;
    uint64_t granule;
    uint64_t map_from;
    bool borrows;
    size_t count;
    Kept kept[kMostKept];
} Heap;

static void* create(const allocsim_host* host) {
    Heap* heap = host->queue_count > 0 ? calloc(1, sizeof(Heap)) : NULL;
    if (heap != NULL) {
        heap->host = host;
        heap->granule = host->number(host, "granule") * host->page_size;
        heap->map_from = host->number(host, "map-from");
        heap->borrows = strcmp(host->text(host, "busy"), "wait") == 0;
    }
    return heap;
}

static void give_back(const Heap* heap, const allocsim_block* block) {
    if (block->length >= heap->map_from) {
        heap->host->unmap(heap->host, block->segment, 0, block->length);
    }
    heap->host->release(heap->host, block->segment);
}

static bool reuse(Heap* heap, uint64_t length, uint32_t queue, allocsim_block* block) {
    for (size_t at = 0; at < heap->count; ++at) {
        const Kept kept = heap->kept[at];
        const bool is_safe = heap->host->is_safe(heap->host, kept.busy_until, queue);
        if (kept.block.length == length && (is_safe || heap->borrows)) {
            if (!is_safe) {
                heap->host->wait(heap->host, queue, kept.busy_until);
            }
            *block = (allocsim_block){kept.block.segment, 0, length, queue};
            heap->kept[at] = heap->kept[--heap->count];
            return true;
        }
    }
    return false;
}

static allocsim_status allocate(void* state, const allocsim_request* request, allocsim_block* block) {
    Heap* heap = state;
    const allocsim_host* host = heap->host;
    if (request->size == 0 || request->align > heap->granule || request->pool != 0) {
        return ALLOCSIM_REJECTED;
    }
    if (request->size > host->capacity / 2) {
        return ALLOCSIM_OVER_LIMIT;
    }
    const uint64_t length = (request->size + heap->granule - 1) / heap->granule * heap->granule;
    if (reuse(heap, length, request->queue, block)) {
        return ALLOCSIM_OK;
    }
    const bool maps = length >= heap->map_from;
    allocsim_segment segment;
    if (!(maps ? host->reserve_addresses : host->reserve)(host, length, &segment)) {
        return ALLOCSIM_OUT_OF_MEMORY;
    }
    if (maps && !host->map(host, segment.id, 0, length)) {
        host->release(host, segment.id);
        return ALLOCSIM_OUT_OF_MEMORY;
    }
    *block = (allocsim_block){segment.id, 0, segment.size, request->queue};
    return ALLOCSIM_OK;
}

static uint32_t receiving_queue(void* state, const allocsim_block* block, uint32_t freeing_queue) {
    (void)state, (void)freeing_queue;
    return (uint32_t)block->handle;
}

static void deallocate(void* state, const allocsim_block* block, uint32_t queue, const allocsim_point* frontier,
                       size_t frontier_length) {
    Heap* heap = state;
    allocsim_point busy_until = {0, queue};
    for (size_t at = 0; at < frontier_length; ++at) {
        if (!heap->host->is_reached(heap->host, frontier[at]) && frontier[at].value > busy_until.value) {
            busy_until = frontier[at];
        }
    }
    if (heap->count == kMostKept) {
        give_back(heap, block);
    } else {
        heap->kept[heap->count++] = (Kept){*block, busy_until};
    }
}

static void trim(void* state) {
    Heap* heap = state;
    while (heap->count > 0) {
        give_back(heap, &heap->kept[--heap->count].block);
    }
}

const allocsim_plugin* allocsim_plugin_entry(void) {
    static const allocsim_parameter parameters[] = {
        {"granule", ALLOCSIM_COUNT, "65536", "pages to round up to", 1, 1U << 20U, NULL, ALLOCSIM_POWER_OF_TWO},
        {"map-from", ALLOCSIM_SIZE, "1MiB", "blocks of this size are mapped", 0, 0, NULL, ALLOCSIM_TUNABLE},
        {"busy", ALLOCSIM_CHOICE, "wait", "what to do with a busy block", 0, 0, "skip|wait", ALLOCSIM_FUZZABLE}};
    /* By position, as a binary has them. */
    static const allocsim_plugin plugin = {ALLOCSIM_PLUGIN_VERSION,
                                           "A segment for each block.",
                                           ALLOCSIM_UNDERSTANDS_STREAM_ORDER,
                                           ALLOCSIM_THREAD_SAFE,
                                           parameters,
                                           sizeof parameters / sizeof parameters[0],
                                           create,
                                           free,
                                           allocate,
                                           deallocate,
                                           trim,
                                           receiving_queue};
    return &plugin;
}
