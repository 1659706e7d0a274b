// Memory straight from the system. Touching fresh memory is most of a start-up, and huge pages
// make it several times cheaper. Where the system has none, these are ordinary pages.

#ifndef FL_BASE_PAGES_H
#define FL_BASE_PAGES_H

#include "base/common.h"

enum {
    FL_HUGE_PAGE = 2 << 20,
    // Small pages for this many bytes take about as long to fault in as a huge page does.
    FL_WORTH_HUGE_PAGE = 384 << 10,
};

// Zeroed, and resident once touched. The whole of the last huge page is there until it is trimmed.
// Returns NULL if there is no memory, and under a sanitiser, which only guards what malloc gives.
void *fl_map_pages(size_t bytes);

// Gives back all but the first `kept` bytes of a block that has not been trimmed yet.
void fl_trim_pages(void *block, size_t bytes, size_t kept);

// `bytes` is what was kept.
void fl_unmap_pages(void *block, size_t bytes);

// Takes a mapped file out of resident memory. What is read again comes back by itself.
void fl_evict_file_pages(const void *mapping, size_t bytes);

#endif
