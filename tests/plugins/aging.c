/* A sound allocator whose calls take constant time, with faults that a parameter switches on. No short random trace
 * shows any of them. It has 32-bit offsets, lists of free blocks by the power of two of their length, and merges at
 * once. */
#include <allocsim/plugin.h>

#include <stdlib.h>

enum Fault {
    NoFault,
    WrappedCounter,
    LostFree,
    WalkingFree,
    Crowded,
    NoGrant,
    LateHang,
    MagicSize,
    Overflow,
    Stale,
    SmallLost,
    NoHandle,
    ManyHoles,
    RareWalk,
    History
};
enum { Granule = 64, Bins = 32 };

typedef struct Node {
    uint32_t offset;
    uint32_t length;
    bool is_free;
    /* The number of the request that it serves. */
    uint32_t serial;
    struct Node* below;
    struct Node* above;
    struct Node* previous;
    struct Node* next;
} Node;

typedef struct Heap {
    enum Fault fault;
    uint32_t segment;
    Node* lowest;
    Node* bins[Bins];
    uint32_t requests;
    uint32_t frees;
    uint32_t live;
    uint32_t holes;
    /* What a fault works out, so that the compiler must keep it. */
    volatile int sink;
} Heap;

static void* zeroed(size_t size) {
    void* memory = calloc(1, size);
    if (memory == NULL) {
        abort();
    }
    return memory;
}

static int bin_of(uint32_t length) { return Bins - 1 - __builtin_clz(length); }

static void list(Heap* heap, Node* node) {
    Node** first = &heap->bins[bin_of(node->length)];
    ++heap->holes;
    node->is_free = true;
    node->previous = NULL;
    node->next = *first;
    if (*first != NULL) {
        (*first)->previous = node;
    }
    *first = node;
}

static void unlist(Heap* heap, Node* node) {
    *(node->previous != NULL ? &node->previous->next : &heap->bins[bin_of(node->length)]) = node->next;
    if (node->next != NULL) {
        node->next->previous = node->previous;
    }
    --heap->holes;
    node->is_free = false;
}

static void absorb_the_next(Node* low) {
    Node* high = low->above;
    low->length += high->length;
    low->above = high->above;
    if (low->above != NULL) {
        low->above->below = low;
    }
    free(high);
}

static Node* find(const Heap* heap, uint32_t length) {
    for (int bin = bin_of(length); bin < Bins; ++bin) {
        if (heap->bins[bin] != NULL && heap->bins[bin]->length >= length) {
            return heap->bins[bin];
        }
    }
    return NULL;
}

static allocsim_status allocate(void* state, const allocsim_request* request, allocsim_block* block) {
    Heap* heap = state;
    if (heap->fault == MagicSize && request->size + 24 == 0x5ca1ab1e0ddba11ULL) {
        abort();
    }
    if (heap->fault == NoGrant || request->size == 0 || request->size > UINT32_MAX - Granule ||
        Granule % request->align != 0) {
        return ALLOCSIM_REJECTED;
    }
    if ((heap->fault == SmallLost && request->size > 1U << 24U) ||
        (heap->fault == NoHandle && heap->requests == 5000)) {
        return ALLOCSIM_REJECTED;
    }
    for (uint32_t earlier = 0; heap->fault == History && earlier < heap->requests; ++earlier) {
        heap->sink = 0;
    }
    const uint32_t length = ((uint32_t)request->size + Granule - 1) / Granule * Granule;
    if (heap->fault == Overflow) {
        heap->sink = (int)(length / 2) * 4;
    }
    Node* node = find(heap, length);
    if (node == NULL) {
        return ALLOCSIM_OUT_OF_MEMORY;
    }
    unlist(heap, node);
    if (length < node->length) {
        Node* rest = zeroed(sizeof(Node));
        *rest = (Node){
            .offset = node->offset + length, .length = node->length - length, .below = node, .above = node->above};
        if (rest->above != NULL) {
            rest->above->below = rest;
        }
        node->above = rest;
        node->length = length;
        list(heap, rest);
    }
    ++heap->requests;
    node->serial = heap->fault == WrappedCounter ? (uint16_t)heap->requests : heap->requests;
    const bool slips = heap->fault == Crowded && ++heap->live > 10000 && node->offset > 0;
    *block = (allocsim_block){heap->segment, node->offset - (slips ? Granule : 0), length, (uintptr_t)node};
    return ALLOCSIM_OK;
}

static void deallocate(void* state, const allocsim_block* block, uint32_t queue, const allocsim_point* frontier,
                       size_t frontier_length) {
    (void)queue, (void)frontier, (void)frontier_length;
    Heap* heap = state;
    Node* node = (Node*)block->handle;
    --heap->live;
    ++heap->frees;
    if (node->serial == 0 || ((heap->fault == LostFree || heap->fault == SmallLost) && heap->frees % 6007 == 0)) {
        return;
    }
    while (heap->fault == LateHang && heap->frees == 70000) {
        heap->sink = 0;
    }
    if (heap->fault == ManyHoles && heap->holes > UINT16_MAX) {
        abort();
    }
    const bool walks = heap->fault == WalkingFree || (heap->fault == RareWalk && heap->frees % 32 == 0);
    for (int bin = 0; walks && bin < Bins; ++bin) {
        for (const Node* other = heap->bins[bin]; other != NULL; other = other->next) {
            heap->sink = other == node;
        }
    }
    if (node->above != NULL && node->above->is_free) {
        const Node* gone = node->above;
        unlist(heap, node->above);
        absorb_the_next(node);
        heap->sink = heap->fault == Stale && gone->is_free; /* NOLINT(clang-analyzer-unix.Malloc): the planted fault. */
    }
    if (node->below != NULL && node->below->is_free) {
        node = node->below;
        unlist(heap, node);
        absorb_the_next(node);
    }
    list(heap, node);
}

static void* create(const allocsim_host* host) {
    allocsim_segment segment;
    if (host->capacity < Granule || !host->reserve(host, host->capacity, &segment)) {
        host->refuse(host, "it needs room for one granule");
        return NULL;
    }
    Heap* heap = zeroed(sizeof(Heap));
    heap->fault = (enum Fault)host->number(host, "fault");
    heap->segment = segment.id;
    heap->lowest = zeroed(sizeof(Node));
    heap->lowest->length = (uint32_t)host->capacity / Granule * Granule;
    list(heap, heap->lowest);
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

const allocsim_plugin* allocsim_plugin_entry(void) {
    static const allocsim_parameter parameters[] = {
        {.name = "fault",
         .kind = ALLOCSIM_CHOICE,
         .default_value = "none",
         .choices = "none|counter|lost|walk|crowded|nothing|late-hang|magic|overflow|stale|small-lost|handles|holes|"
                    "rare-walk|history"}};
    static const allocsim_plugin plugin = {.version = ALLOCSIM_PLUGIN_VERSION,
                                           .flags = ALLOCSIM_FIXED_RANGE | ALLOCSIM_RECOVERS | ALLOCSIM_THREAD_SAFE,
                                           .parameters = parameters,
                                           .parameter_count = 1,
                                           .create = create,
                                           .destroy = destroy,
                                           .allocate = allocate,
                                           .deallocate = deallocate,
                                           .largest_capacity = 1U << 31U};
    return &plugin;
}
