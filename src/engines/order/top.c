#include "engines/order/top.h"

static bool comes_after(fl_ranked a, fl_ranked b) {
    return a.key < b.key || (a.key == b.key && a.position > b.position);
}

// The root of the heap is the element that comes last. Puts `item` in the place `hole`, or below.
static void sink(fl_ranked *heap, size_t count, size_t hole, fl_ranked item) {
    for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && comes_after(heap[child + 1], heap[child]);
        if (!comes_after(heap[child], item)) {
            break;
        }
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = item;
}

// Whether any of the elements may come before the one at `bar`. Most of a long row does not, and
// for the usual types that is much quicker to tell than their keys.
static bool may_beat(fl_order order, TfLiteType type, const void *from, size_t count,
                     const void *bar) {
    if (type == kTfLiteFloat32) {
        const float sign = order == FL_LARGEST_FIRST ? 1 : -1;
        const float least = sign * *(const float *)bar;
        int any = 0;
        for (size_t i = 0; i < count; i++) {
            any |= !(sign * ((const float *)from)[i] <= least);
        }
        return any;
    }
    if (type == kTfLiteInt8 || type == kTfLiteUInt8) {
        const uint8_t flips = fl_byte_flips(order, type);
        return fl_best_byte_key(from, count, flips) > (*(const uint8_t *)bar ^ flips);
    }
    return true;
}

void fl_pick_top(fl_order order, TfLiteType type, const void *row, size_t length, fl_ranked *top,
                 size_t k) {
    enum { PIECE = 32 };
    const size_t size = fl_type_size(type);
    for (size_t first = 0; first < length; first += PIECE) {
        const size_t count = fl_min_size(PIECE, length - first);
        const char *from = (const char *)row + first * size;
        if (first >= k &&
            !may_beat(order, type, from, count, (const char *)row + top[0].position * size)) {
            continue;
        }
        fl_block keys;
        fl_order_keys(order, type, &keys, from, count);
        for (size_t i = 0; i < count; i++) {
            const fl_ranked item = {keys.uints[i], first + i};
            if (item.position < k) {
                sink(top, k, k - 1 - item.position, item);  // The heap grows from its leaves.
            } else if (item.key > top[0].key) {
                sink(top, k, 0, item);
            }
        }
    }
    for (size_t count = k - 1; count > 0; count--) {
        const fl_ranked last = top[0];
        sink(top, count, 0, top[count]);
        top[count] = last;
    }
}
