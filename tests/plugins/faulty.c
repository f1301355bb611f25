/* A sound allocator of growing segments that understands frontiers, with faults that a parameter switches on.
 * None of them shows on a lone request of an ordinary size. */
#include <allocsim/plugin.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum Fault {
    NoFault,
    MergeOffByOne,
    IgnoredAlignment,
    DroppedFrontierEntry,
    WrappedSize,
    ReleasedSegment,
    Crash,
    Hang,
    Blocked,
    Exit,
    HostAddress,
    Leak,
    DoubleRelease,
    LastFit,
    KeptState
};
enum { Granule = 16 };

typedef struct Piece {
    uint32_t segment;
    uint64_t offset;
    uint64_t length;
    bool is_free;
    allocsim_point* points;
    size_t point_count;
    struct Piece* next;
} Piece;

typedef struct Heap {
    const allocsim_host* host;
    enum Fault fault;
    /* A segment's pieces follow each other, lowest first. */
    Piece* first;
} Heap;

static void* zeroed(size_t size) {
    void* memory = calloc(1, size + 1);
    if (memory == NULL) {
        abort();
    }
    return memory;
}

static void add_points(Piece* piece, const allocsim_point* points, size_t count) {
    allocsim_point* all = zeroed((piece->point_count + count) * sizeof(allocsim_point));
    size_t kept = 0;
    for (size_t index = 0; index < piece->point_count + count; ++index) {
        const allocsim_point point = index < count ? points[index] : piece->points[index - count];
        size_t same = 0;
        while (same < kept && all[same].queue != point.queue) {
            ++same;
        }
        kept += same == kept ? 1 : 0;
        all[same] = all[same].value > point.value ? all[same] : point;
    }
    free(piece->points);
    piece->points = all;
    piece->point_count = kept;
}

static void drop_piece(Piece** link) {
    Piece* piece = *link;
    *link = piece->next;
    free(piece->points);
    free(piece);
}

static Piece* split(Piece* piece, uint64_t length) {
    Piece* rest = zeroed(sizeof(Piece));
    *rest = (Piece){piece->segment, piece->offset + length, piece->length - length, true, NULL, 0, piece->next};
    add_points(rest, piece->points, piece->point_count);
    piece->length = length;
    return piece->next = rest;
}

static void fail_on_a_long_merge(enum Fault fault) {
    static volatile bool for_ever = true;
    if (fault == Crash) {
        abort();
    }
    if (fault == Exit) {
        exit(0);
    }
    while (for_ever && (fault == Hang || (fault == Blocked && pause()))) {
    }
}

static void merge_all(Heap* heap) {
    for (Piece* low = heap->first; low != NULL; low = low->next) {
        for (int merges = 0;
             low->next != NULL && low->is_free && low->next->is_free && low->next->segment == low->segment;) {
            if (++merges == 2) {
                fail_on_a_long_merge(heap->fault);
            }
            low->length += low->next->length + (heap->fault == MergeOffByOne ? 1 : 0);
            add_points(low, low->next->points, low->next->point_count);
            drop_piece(&low->next);
        }
    }
}

static void trim(void* state) {
    Heap* heap = state;
    for (Piece** link = &heap->first; *link != NULL;) {
        Piece* piece = *link;
        if (!piece->is_free || piece->offset > 0 || (piece->next != NULL && piece->next->segment == piece->segment)) {
            link = &piece->next;
            continue;
        }
        if (heap->fault != Leak || piece->point_count < 2) {
            heap->host->release(heap->host, piece->segment);
        }
        if ((heap->fault == ReleasedSegment || heap->fault == DoubleRelease) && piece->point_count > 0) {
            piece->length = heap->fault == DoubleRelease ? 0 : piece->length;
            piece->point_count = 0;
            return;
        }
        drop_piece(link);
    }
}

static uint64_t padding_for(uint64_t value, uint64_t unit) { return (unit - value % unit) % unit; }

static bool is_safe(const Heap* heap, const Piece* piece, uint32_t queue) {
    bool holds = true;
    for (size_t index = 0; index < piece->point_count; ++index) {
        holds = holds && heap->host->is_safe(heap->host, piece->points[index], queue);
    }
    return holds;
}

static Piece* find(const Heap* heap, uint64_t length, uint64_t align, uint32_t queue) {
    Piece* found = NULL;
    for (Piece* piece = heap->first; piece != NULL; piece = piece->next) {
        const uint64_t padding = padding_for(piece->offset, align);
        const bool is_better = found == NULL || heap->fault == LastFit ||
                               (heap->fault == HostAddress && (uintptr_t)piece < (uintptr_t)found);
        if (is_better && piece->is_free && padding <= piece->length && length <= piece->length - padding &&
            is_safe(heap, piece, queue)) {
            found = piece;
        }
    }
    return found;
}

static Piece* grow(Heap* heap, uint64_t length) {
    const allocsim_host* host = heap->host;
    allocsim_segment segment;
    if (length >= host->capacity / 4 || !host->reserve(host, host->capacity / 4, &segment)) {
        trim(heap);
        if (!host->reserve(host, length, &segment)) {
            return NULL;
        }
    }
    Piece* piece = zeroed(sizeof(Piece));
    *piece = (Piece){.segment = segment.id, .length = segment.size, .is_free = true, .next = heap->first};
    return heap->first = piece;
}

static allocsim_status allocate(void* state, const allocsim_request* request, allocsim_block* block) {
    Heap* heap = state;
    const uint64_t align = heap->fault == IgnoredAlignment && request->align > 256 ? 256 : request->align;
    const uint64_t length = request->size + padding_for(request->size, Granule);
    if (request->size == 0 || (length < request->size && heap->fault != WrappedSize)) {
        return ALLOCSIM_REJECTED;
    }
    Piece* piece = find(heap, length, align, request->queue);
    piece = piece != NULL ? piece : grow(heap, length);
    if (piece == NULL) {
        return ALLOCSIM_OUT_OF_MEMORY;
    }
    if (padding_for(piece->offset, align) > 0) {
        piece = split(piece, padding_for(piece->offset, align));
    }
    if (length < piece->length) {
        split(piece, length);
    }
    piece->is_free = false;
    *block = (allocsim_block){piece->segment, piece->offset, length, (uintptr_t)piece};
    return ALLOCSIM_OK;
}

static void deallocate(void* state, const allocsim_block* block, uint32_t queue, const allocsim_point* frontier,
                       size_t frontier_length) {
    (void)queue;
    Heap* heap = state;
    Piece* piece = (Piece*)block->handle;
    piece->is_free = true;
    piece->point_count = 0;
    add_points(piece, frontier, heap->fault == DroppedFrontierEntry && frontier_length > 2 ? 2 : frontier_length);
    merge_all(heap);
}

static void* create(const allocsim_host* host) {
    static int heaps_made = 0;
    const enum Fault fault = (enum Fault)host->number(host, "fault");
    if (fault == KeptState && ++heaps_made > 20) {
        abort();
    }
    if (strcmp(host->text(host, "mood"), "unwilling") == 0) {
        host->refuse(host, "it is not in the mood");
        return NULL;
    }
    Heap* heap = zeroed(sizeof(Heap));
    *heap = (Heap){host, fault, NULL};
    return heap;
}

static void destroy(void* state) {
    Heap* heap = state;
    while (heap->first != NULL) {
        drop_piece(&heap->first);
    }
    free(heap);
}

const allocsim_plugin* allocsim_plugin_entry(void) {
    static const allocsim_parameter parameters[] = {
        {.name = "fault",
         .kind = ALLOCSIM_CHOICE,
         .default_value = "none",
         .choices =
             "none|merge|alignment|frontier|wrap|released|crash|hang|blocked|exit|address|leak|twice|last-fit|state"},
        {.name = "mood", .kind = ALLOCSIM_TEXT, .default_value = "willing"}};
    static const allocsim_plugin plugin = {.version = ALLOCSIM_PLUGIN_VERSION,
                                           .understands = ALLOCSIM_UNDERSTANDS_FRONTIERS,
                                           .flags = ALLOCSIM_RECOVERS | ALLOCSIM_LINEAR,
                                           .parameters = parameters,
                                           .parameter_count = 2,
                                           .create = create,
                                           .destroy = destroy,
                                           .allocate = allocate,
                                           .deallocate = deallocate,
                                           .trim = trim};
    return &plugin;
}
