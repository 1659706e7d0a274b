#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

void fl_unmap_pages(void *block, size_t bytes) {
    if (bytes > 0) {
        munmap(block, bytes);
    }
}

void *fl_map_pages(size_t bytes) {
#ifdef FL_SANITIZED
    (void)bytes;
    return NULL;
#else
    const size_t size = fl_round_up(bytes, FL_HUGE_PAGE);
    char *base =
        mmap(NULL, size + FL_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) {
        return NULL;
    }
    const size_t skipped = -(uintptr_t)base % FL_HUGE_PAGE;
    fl_unmap_pages(base, skipped);
    fl_unmap_pages(base + skipped + size, FL_HUGE_PAGE - skipped);
#ifdef MADV_HUGEPAGE
    madvise(base + skipped, size, MADV_HUGEPAGE);
#endif
    return base + skipped;
#endif
}

void fl_trim_pages(void *block, size_t bytes, size_t kept) {
    const size_t end = fl_round_up(kept, (size_t)sysconf(_SC_PAGESIZE));
    fl_unmap_pages((char *)block + end, fl_round_up(bytes, FL_HUGE_PAGE) - end);
}

void fl_evict_file_pages(const void *mapping, size_t bytes) {
    madvise((void *)mapping, bytes, MADV_DONTNEED);
}
