/* A whole plugin: first fit over a list of blocks that tile the device.
 *
 *     cc -shared -fPIC -O2 -Istrategies/include strategies/plugin/example.c -o libexample.so
 *     allocsim fuzz -s plugin:path=./libexample.so
 */
#include <allocsim/plugin.h>

#include <stdlib.h>

typedef struct Node {
    uint64_t offset;
    uint64_t length;
    bool is_free;
    struct Node* below;
    struct Node* above;
} Node;

typedef struct Heap {
    allocsim_segment segment;
    uint64_t granule;
    Node* lowest;
} Heap;

static void* zeroed(size_t size) {
    void* memory = calloc(1, size);
    if (memory == NULL) {
        abort();
    }
    return memory;
}

/* Keeps the low `length` bytes in `node`, and returns a node for the rest. */
static Node* split(Node* node, uint64_t length) {
    Node* rest = zeroed(sizeof(Node));
    *rest = (Node){node->offset + length, node->length - length, node->is_free, node, node->above};
    if (rest->above != NULL) {
        rest->above->below = rest;
    }
    node->above = rest;
    node->length = length;
    return rest;
}

static void merge_if_free(Node* low, Node* high) {
    if (low == NULL || high == NULL || !low->is_free || !high->is_free) {
        return;
    }
    low->length += high->length;
    low->above = high->above;
    if (low->above != NULL) {
        low->above->below = low;
    }
    free(high);
}

static uint64_t padding_for(uint64_t value, uint64_t unit) { return (unit - value % unit) % unit; }

static void* create(const allocsim_host* host) {
    allocsim_segment segment;
    if (!host->reserve(host, host->capacity, &segment)) {
        host->refuse(host, "the device has no whole page");
        return NULL;
    }
    Heap* heap = zeroed(sizeof(Heap));
    *heap = (Heap){segment, host->number(host, "granule"), zeroed(sizeof(Node))};
    *heap->lowest = (Node){.length = segment.size, .is_free = true};
    return heap;
}

static void destroy(void* state) {
    Heap* heap = state;
    while (heap->lowest != NULL) {
        Node* node = heap->lowest;
        heap->lowest = node->above;
        free(node);
    }
    free(heap);
}

static allocsim_status allocate(void* state, const allocsim_request* request, allocsim_block* block) {
    Heap* heap = state;
    if (request->size == 0) {
        return ALLOCSIM_REJECTED;
    }
    const uint64_t length = request->size + padding_for(request->size, heap->granule);
    if (length < request->size) { /* It wrapped. */
        return ALLOCSIM_OUT_OF_MEMORY;
    }
    for (Node* node = heap->lowest; node != NULL; node = node->above) {
        const uint64_t padding = padding_for(node->offset, request->align);
        if (!node->is_free || padding > node->length || length > node->length - padding) {
            continue;
        }
        if (padding > 0) {
            node = split(node, padding);
        }
        if (length < node->length) {
            split(node, length);
        }
        node->is_free = false;
        *block = (allocsim_block){heap->segment.id, node->offset, length, (uintptr_t)node};
        return ALLOCSIM_OK;
    }
    return ALLOCSIM_OUT_OF_MEMORY;
}

/* This plugin understands nothing of queues, so a free arrives only when its bytes are idle. */
static void deallocate(void* state, const allocsim_block* block, uint32_t queue, const allocsim_point* frontier,
                       size_t frontier_length) {
    (void)state, (void)queue, (void)frontier, (void)frontier_length;
    Node* node = (Node*)block->handle;
    node->is_free = true;
    merge_if_free(node, node->above);
    merge_if_free(node->below, node);
}

const allocsim_plugin* allocsim_plugin_entry(void) {
    static const allocsim_parameter parameters[] = {
        {.name = "granule",
         .kind = ALLOCSIM_SIZE,
         .default_value = "256",
         .help = "requests are rounded up to a multiple of this",
         .min = 1,
         .flags = ALLOCSIM_POWER_OF_TWO | ALLOCSIM_FUZZABLE | ALLOCSIM_TUNABLE}};
    static const allocsim_plugin plugin = {.version = ALLOCSIM_PLUGIN_VERSION,
                                           .summary = "First fit over a list of blocks.",
                                           .understands = ALLOCSIM_UNDERSTANDS_NOTHING,
                                           .flags = ALLOCSIM_FIXED_RANGE | ALLOCSIM_RECOVERS | ALLOCSIM_THREAD_SAFE |
                                                    ALLOCSIM_LINEAR,
                                           .parameters = parameters,
                                           .parameter_count = sizeof parameters / sizeof parameters[0],
                                           .create = create,
                                           .destroy = destroy,
                                           .allocate = allocate,
                                           .deallocate = deallocate};
    return &plugin;
}
