#include "compiler/arena.h"

#include "check.h"

enum { SLOTS = 24, TURNS = 20000 };

static uint32_t next_random(void) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return state >> 8;
}

static bool overlap(fl_gap a, fl_gap b) {
    return a.bytes && b.bytes && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
}

static void test_blocks_never_overlap(void) {
    fl_gap blocks[SLOTS] = {0};
    fl_arena arena = {0};
    for (int turn = 0; turn < TURNS; turn++) {
        fl_gap *block = &blocks[next_random() % SLOTS];
        fl_arena_give_back(&arena, block->offset, block->bytes);
        block->bytes = next_random() % 3 ? next_random() % 2000 : 0;
        block->offset = fl_arena_take(&arena, block->bytes);
        CHECK(block->offset % FL_CACHE_LINE == 0 && block->offset + block->bytes <= arena.size);
        for (const fl_gap *other = blocks; other < blocks + SLOTS; other++) {
            CHECK(other == block || !overlap(*other, *block));
        }
    }
    CHECK(arena.size < (size_t)SLOTS * 2048);
    for (int i = 0; i < SLOTS; i++) {
        fl_arena_give_back(&arena, blocks[i].offset, blocks[i].bytes);
    }
    CHECK(arena.gap_count == 1 && arena.gaps[0].bytes == arena.size);
}

static void test_the_largest_gaps_are_kept(void) {
    const size_t line = FL_CACHE_LINE;
    const size_t count = 4 * (size_t)FL_MAX_GAPS;
    fl_arena arena = {0};
    fl_arena_take(&arena, (2 * count + 4) * line);
    fl_arena_give_back(&arena, 0, 2 * line);
    for (size_t i = 0; i < count; i++) {
        fl_arena_give_back(&arena, (2 * i + 3) * line, line);
    }
    CHECK_EQUAL(arena.gap_count, FL_MAX_GAPS - 1);
    CHECK_EQUAL(fl_arena_take(&arena, 2 * line), 0);
}

int main(void) {
    test_blocks_never_overlap();
    test_the_largest_gaps_are_kept();
    return check_status();
}
