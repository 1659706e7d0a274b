#include "compiler/arena.h"

#include <string.h>

static void remove_gap(fl_arena *arena, size_t index) {
    arena->gap_count--;
    memmove(&arena->gaps[index], &arena->gaps[index + 1],
            (arena->gap_count - index) * sizeof(fl_gap));
}

// The smallest gap that fits, or else the end of the buffer.
size_t fl_arena_take(fl_arena *arena, size_t bytes) {
    bytes = fl_round_up(bytes, FL_CACHE_LINE);
    fl_gap *best = NULL;
    for (size_t i = 0; i < arena->gap_count; i++) {
        fl_gap *gap = &arena->gaps[i];
        if (gap->bytes >= bytes && (!best || gap->bytes < best->bytes)) {
            best = gap;
        }
    }
    if (best) {
        const size_t offset = best->offset;
        best->offset += bytes;
        best->bytes -= bytes;
        if (best->bytes == 0) {
            remove_gap(arena, (size_t)(best - arena->gaps));
        }
        return offset;
    }
    size_t offset = arena->size;
    const fl_gap *last = arena->gap_count > 0 ? &arena->gaps[arena->gap_count - 1] : NULL;
    if (last && last->offset + last->bytes == arena->size) {
        offset = last->offset;
        arena->gap_count--;
    }
    arena->size = fl_size_add(offset, bytes);
    return offset;
}

static void forget_smallest_gap(fl_arena *arena) {
    size_t smallest = 0;
    for (size_t i = 1; i < arena->gap_count; i++) {
        smallest = arena->gaps[i].bytes < arena->gaps[smallest].bytes ? i : smallest;
    }
    remove_gap(arena, smallest);
}

void fl_arena_give_back(fl_arena *arena, size_t offset, size_t bytes) {
    if (bytes == 0 || arena->size == SIZE_MAX) {
        return;
    }
    size_t index = arena->gap_count++;
    for (; index > 0 && arena->gaps[index - 1].offset > offset; index--) {
        arena->gaps[index] = arena->gaps[index - 1];
    }
    fl_gap *gap = &arena->gaps[index];
    *gap = (fl_gap){offset, fl_round_up(bytes, FL_CACHE_LINE)};
    if (index + 1 < arena->gap_count && gap->offset + gap->bytes == gap[1].offset) {
        gap->bytes += gap[1].bytes;
        remove_gap(arena, index + 1);
    }
    if (index > 0 && gap[-1].offset + gap[-1].bytes == gap->offset) {
        gap[-1].bytes += gap->bytes;
        remove_gap(arena, index);
    }
    if (arena->gap_count == FL_MAX_GAPS) {
        forget_smallest_gap(arena);
    }
}
