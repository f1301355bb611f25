/* The two functions newer than glibc 2.34 that GCC's static runtime libraries call. They are hidden, so they serve only
 * the file that they are linked into. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 35

struct search {
    ElfW(Addr) address;
    struct dl_find_object* result;
};

static int visit(struct dl_phdr_info* object, size_t size, void* data) {
    (void)size;
    const struct search* search = data;
    ElfW(Addr) frames = 0;
    int holds_address = 0;
    for (int i = 0; i < object->dlpi_phnum; ++i) {
        const ElfW(Phdr)* segment = &object->dlpi_phdr[i];
        const ElfW(Addr) start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && search->address - start < segment->p_memsz) {
            holds_address = 1;
        } else if (segment->p_type == DLFO_EH_SEGMENT_TYPE) {
            frames = start;
        }
    }
    if (holds_address) {
        *search->result = (struct dl_find_object){.dlfo_eh_frame = (void*)frames};
    }
    return holds_address;
}

/* For the unwinder, which on 64-bit machines reads only `dlfo_eh_frame`. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((visibility("hidden"))) int _dl_find_object(void* address, struct dl_find_object* result) {
    struct search search = {(ElfW(Addr))address, result};
    return dl_iterate_phdr(visit, &search) ? 0 : -1;
}

/* For std::random_device. */
__attribute__((visibility("hidden"))) __uint32_t arc4random(void) {
    __uint32_t word = 0;
    if (getentropy(&word, sizeof word) != 0) {
        abort();
    }
    return word;
}

#endif
